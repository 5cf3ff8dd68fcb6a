// The Slurm epilog and the manual's line for draining, with scontrol and logger replaced by files.
#include "report/holds.hpp"
#include "support/program.hpp"
#include "support/text.hpp"

namespace
{

class Epilog : public testing::Test
{
protected:
    // Returns what it asked of scontrol.
    std::string run(const std::string &settings) const
    {
        folder.write("slurm-epilog.conf", R"sh(
            rochpcg=)sh" TEST_BIN R"sh(/rochpcg-ailing
            mapfile -t of_the_tests < <(env | grep -E '^(OMPI_MCA_|[AL]SAN_OPTIONS=|HWLOC_|LD_PRELOAD=)')
            launcher=(env "${of_the_tests[@]}" OMP_NUM_THREADS=1)
            options=(--time=0.1 --nx=16 --backend=cpu)
            results=$PWD/results
            scontrol() { echo "$*" >drained; }
            logger() { echo "$*" >>logged; }
            )sh" + settings);
        Outcome outcome = folder.run(
            "cp " SOURCE_FOLDER
            "/examples/slurm-epilog.sh .; : >drained; : >logged; SLURMD_NODENAME=n1 ./slurm-epilog.sh");
        EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
        return read_file(folder.path + "/drained");
    }

    std::string logged() const
    {
        return read_file(folder.path + "/logged");
    }

    Folder folder;
};

TEST_F(Epilog, KeepsASoundNodeAndPrunesItsResults)
{
    folder.run("mkdir results; cd results; touch notes.json; for day in 1 2 3; do touch "
               "rochpcg_2020-01-0$day.json rochpcg_2020-01-0$day.html; done");
    EXPECT_EQ(run("kept_results=2"), "");
    EXPECT_EQ(logged(), "");
    EXPECT_EQ(folder.matches("results/rochpcg_*").size(), 4U);
    EXPECT_EQ(folder.matches("results/rochpcg_2020-01-03.*").size(), 2U);
    EXPECT_EQ(folder.matches("results/notes.json").size(), 1U);
    EXPECT_HOLDS(read_file(folder.path + "/results/rochpcg.prom"), "verdict=\"passed\"} 1");
}

TEST_F(Epilog, DrainsNothingForTheSitesMistakes)
{
    run("options+=(--nz=24)");
    std::vector<std::string> mistakes = {"rochpcg=absent", "launcher=(absent)", "options+=(--no-such-option)",
                                         "options+=(--baseline=$results)"};
#ifdef MPIEXEC
    if (holds(Folder().run(MPIEXEC " --version").out, "open-mpi"))
        mistakes.emplace_back("launcher=(" MPIEXEC " --allow-run-as-root --host localhost:1 -np 8)");
#endif
    for (const std::string &mistake : mistakes) {
        EXPECT_EQ(run(mistake), "") << mistake;
        EXPECT_NE(logged(), "") << mistake;
    }
}

TEST_F(Epilog, DrainsAFailingNodeThoughItCannotKeepTheResults)
{
    EXPECT_HOLDS(run("results=/dev/full/results; launcher+=(AILMENT=wrong)"),
                 "NodeName=n1 State=DRAIN Reason=rochpcg: wrong_result: Rank 0");
    EXPECT_HOLDS(logged(), "cannot write");
}

TEST_F(Epilog, DrainsANodeThatLacksTheMemoryOrGivesNoVerdict)
{
    EXPECT_HOLDS(run("options+=(--backend=gpu); launcher+=(ROCHPCG_EMULATOR_MEMORY=1000000)"),
                 "of free GPU memory");
    EXPECT_HOLDS(run("launcher+=(AILMENT=is_killed)"), "no verdict, exit code 137");
}

TEST(Manual, DropsDomainsButKeepsAddresses)
{
    Folder folder;
    folder.write("bad", "n1.site.org,10.0.0.7,n2,7up.site\n");
    EXPECT_EQ(
        folder.run("eval \"$(grep -o \"sed -E '[^']*' bad\" " SOURCE_FOLDER "/docs/accepting.md)\"").out,
        "n1,10.0.0.7,n2,7up\n");
}

} // namespace
