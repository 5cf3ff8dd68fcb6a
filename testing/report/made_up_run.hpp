// A valid two-rank run with round figures, for tests to change and then report.
#pragma once

#include "report/holds.hpp"
#include "support/program.hpp"

#include <gtest/gtest.h>

extern "C" {
#include "render/hpcg/report.h"
}

class MadeUpRun : public testing::Test
{
protected:
    MadeUpRun();

    void fail_check(check failed);
    void skip_validation(); // as --tol does

    run_report *open(const char *json_path = nullptr);
    void write();                    // into `folder`, and keeps standard output in `console`
    std::string report_text() const; // the latest

    Folder folder;
    std::string console;
    message why = {};

    struct backend backend = {};
    struct plan plan = {};
    struct provenance provenance = {};
    struct result result = {};
    timed_set sets[2] = {{4, 1.5e-7, 0.25}, {6, 1.5e-7, 0.5}};
    rank_result ranks[2] = {};
    rank_info infos[2] = {};
    struct run run = {};
};

std::vector<std::string> lines_of(const std::string &text);
testing::AssertionResult ends_with(const std::string &text, const std::string &end);
