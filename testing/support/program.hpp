// Runs programs as a user would, in a folder of their own.
#pragma once

#include "support/json.hpp"

struct Outcome {
    int exit_code;
    std::string out, err;
};

// The start of a command line that runs a program on this many ranks. One rank needs no launcher.
std::string launcher(int ranks);
bool can_launch(int ranks);

// A command line for two ranks, each with a command of its own.
std::string launch_pair(const std::string &first, const std::string &second);

std::string read_file(const std::string &path);
int occurrences(const std::string &text, const std::string &part);

// A temporary folder that goes away with this object.
class Folder
{
public:
    Folder();
    ~Folder();
    Folder(const Folder &) = delete;
    Folder &operator=(const Folder &) = delete;

    Outcome run(const std::string &shell_command) const;
    void write(const std::string &name, const std::string &content) const;
    std::vector<std::string> matches(const std::string &pattern) const; // full paths, sorted
    std::string only(const std::string &pattern) const;                 // throws unless exactly one matches
    Json result() const;                                                // of the one run made here

    const std::string path;
};
