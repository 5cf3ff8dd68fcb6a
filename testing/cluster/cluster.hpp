// Runs shell commands on hosts with network stacks of their own: see cluster.sh and commands.sh.
#pragma once

#include "support/program.hpp"

#include <gtest/gtest.h>

// The fixture of tests that need a cluster. It skips them, with the reason, where there can be none.
class Cluster : public testing::Test
{
protected:
    void SetUp() override;
};

// In that folder, on hosts n0, n1, ... A cluster that outlasts the limit is killed, and the exit code is 137.
Outcome on_cluster(const Folder &folder, int hosts, const std::string &commands, int limit_seconds = 120);
