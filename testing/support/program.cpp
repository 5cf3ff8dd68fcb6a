#include "support/program.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <glob.h>
#include <sstream>
#include <stdexcept>
#include <sys/wait.h>

namespace
{

std::string make_temporary_folder()
{
    std::string path = std::filesystem::temp_directory_path() / "rochpcg-test-XXXXXX";
    if (!mkdtemp(path.data()))
        throw std::runtime_error("cannot create " + path);
    return path;
}

#ifdef MPIEXEC
const char *const mpiexec = MPIEXEC;
#else
const char *const mpiexec = "";
#endif

} // namespace

std::string launcher(int ranks)
{
    return ranks == 1 ? "" : std::string(mpiexec) + " -n " + std::to_string(ranks) + " ";
}

bool can_launch(int ranks)
{
    return ranks == 1 || *mpiexec != '\0';
}

std::string launch_pair(const std::string &first, const std::string &second)
{
    return std::string(mpiexec) + " -n 1 " + first + " : -n 1 " + second;
}

std::string read_file(const std::string &path)
{
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw std::runtime_error("cannot read " + path);
    std::ostringstream content;
    content << file.rdbuf();
    return content.str();
}

int occurrences(const std::string &text, const std::string &part)
{
    int count = 0;
    for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + part.size()))
        count++;
    return count;
}

Folder::Folder() : path(make_temporary_folder()) {}

Folder::~Folder()
{
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
}

Outcome Folder::run(const std::string &shell_command) const
{
    Folder streams;
    std::string out = streams.path + "/out", err = streams.path + "/err";
    std::string line =
        "cd '" + path + "' && (" + shell_command + ") </dev/null >'" + out + "' 2>'" + err + "'";
    int status = std::system(line.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(out), read_file(err)};
}

void Folder::write(const std::string &name, const std::string &content) const
{
    std::ofstream(path + "/" + name, std::ios::binary) << content;
}

std::vector<std::string> Folder::matches(const std::string &pattern) const
{
    glob_t found = {};
    glob((path + "/" + pattern).c_str(), 0, nullptr, &found);
    std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    return paths;
}

std::string Folder::only(const std::string &pattern) const
{
    std::vector<std::string> paths = matches(pattern);
    if (paths.size() != 1)
        throw std::runtime_error(std::to_string(paths.size()) + " files match " + pattern);
    return paths[0];
}

Json Folder::result() const
{
    return Json::load(only("rochpcg_*.json"));
}
