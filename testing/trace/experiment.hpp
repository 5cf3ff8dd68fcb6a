// Runs the program with a profile or a trace.
#pragma once

#include "support/program.hpp"
#include "support/text.hpp"

inline const std::string program = TEST_BIN "/rochpcg-emulated ";
inline const std::string profiling = "ROCHPCG_ENABLE_PROFILING=true ",
                         tracing = "ROCHPCG_ENABLE_TRACING=true ";
inline const std::string whole_run = "16 16 16 0 --backend=cpu --no-net",
                         short_run = whole_run + " --tol=0.1";

inline std::string into(const std::string &name)
{
    return "ROCHPCG_EXPERIMENT_DIRECTORY=" + name + " ";
}

inline Outcome succeed(const Folder &folder, const std::string &command)
{
    Outcome outcome = folder.run(command);
    EXPECT_EQ(outcome.exit_code, 0) << command << '\n' << outcome.err;
    return outcome;
}

inline double number_after(const std::string &text, const std::string &label)
{
    size_t at = text.find(label);
    if (at == std::string::npos)
        throw std::runtime_error("no '" + label + "' in: " + text);
    return std::stod(text.substr(at + label.size()));
}
