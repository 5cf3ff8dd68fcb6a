#include "cluster/cluster.hpp"

void Cluster::SetUp()
{
    if (!can_launch(2))
        GTEST_SKIP() << "The build has no MPI.";
    static const Outcome trial = on_cluster(Folder(), 1, "true");
    if (trial.exit_code == EXIT_CODE_SKIPPED)
        GTEST_SKIP() << trial.err;
    ASSERT_EQ(trial.exit_code, 0) << trial.err;
}

Outcome on_cluster(const Folder &folder, int hosts, const std::string &commands, int limit_seconds)
{
    const Folder script;
    script.write("commands", commands);
    return folder.run("MPIEXEC='" CLUSTER_MPIEXEC "' timeout -s KILL " + std::to_string(limit_seconds) +
                      " '" CLUSTER_SCRIPT "' " + std::to_string(hosts) + " 'source " + script.path +
                      "/commands'");
}
