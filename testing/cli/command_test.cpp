// The program as a user starts it. Its GPU is emulated or only listed, so that no test depends on the
// machine's.
#include "support/program.hpp"
#include "support/text.hpp"

#include <fstream>
#include <map>

namespace
{

using Words = std::vector<std::string>;

const std::string emulated = TEST_BIN "/rochpcg-emulated ", listed = TEST_BIN "/rochpcg-listed-gpus ";
const std::string inputs = TEST_DATA "/inputs/";

void expect_refusal(const std::string &command, const Words &parts, const Folder &folder = Folder(),
                    int exit_code = 2)
{
    SCOPED_TRACE(command);
    Outcome outcome = folder.run(command);
    EXPECT_EQ(outcome.exit_code, exit_code);
    EXPECT_EQ(occurrences(outcome.err, "rochpcg: "), 1) << outcome.err;
    EXPECT_LACKS(outcome.out, "Plan");
    for (const std::string &part : parts)
        EXPECT_HOLDS(outcome.err, part);
    EXPECT_EQ(folder.matches("*.txt"), Words{});
}

Outcome succeed(const std::string &command, const Folder &folder = Folder())
{
    Outcome outcome = folder.run(command);
    EXPECT_EQ(outcome.exit_code, 0) << command << '\n' << outcome.err;
    return outcome;
}

std::string spelled(const Json &numbers)
{
    std::string text;
    for (double number : numbers.numbers())
        text += std::to_string(int(number)) + " ";
    return text;
}

// The words by which a message meets the note of a row.
Words wanted_words(const std::string &note)
{
    static const std::map<std::string, Words> meanings = {
        {"suggests 96 and 104", {"hpcg.dat, line 3", "96 and 104"}},
        {"suggests 424 and 432", {"424 and 432"}},
        {"no size; names the ways to give one", {"no size", "nx ny nz", "--nx", "--mem", "hpcg.dat"}},
        {"suggests --rt", {"--rtt", "mean --rt?"}},
        {"names 16x", {"'16x'"}},
        {"too large; names a size that fits", {"too large", "size that fits is "}},
        {"the grid holds 3 ranks, not 4", {"holds 3 ranks, not 4"}},
        {"the 1/8 ratio; suggests 10 or 12 ranks", {"the 1/8 ratio", "10 or 12 ranks"}},
    };
    return meanings.count(note) ? meanings.at(note) : Words{note};
}

void check_row(int ranks, const std::string &file, const std::string &arguments, const std::string &expected)
{
    Folder folder;
    if (!file.empty())
        folder.write("hpcg.dat", read_file(inputs + file));
    std::string command = launcher(ranks) + emulated + arguments;
    if (expected.rfind("error: ", 0) == 0)
        return expect_refusal(command, wanted_words(expected.substr(7)), folder);

    Outcome outcome = succeed(command + " --dry-run --json=plan.json", folder);
    Json plan = Json::load(folder.only("*.json"))["plan"];
    std::string got = spelled(plan["local"]) + std::to_string(int(plan["runtime"].number())) + " ";
    if (expected.find("grid") != std::string::npos)
        got += "grid " + spelled(plan["grid"]);
    if (outcome.err.find("warning: hpcg.dat, line 6") != std::string::npos)
        got += "(with a warning about line 6) ";
    else if (ranks == 1)
        got += outcome.err;
    EXPECT_EQ(got, expected + " ");
    EXPECT_EQ(folder.matches("*").size(), file.empty() ? 1U : 2U);
}

TEST(Command, EveryCaseGivesItsOutcome)
{
    std::ifstream table(inputs + "cases.tsv");
    std::string row;
    int rows = 0;
    for (std::getline(table, row); std::getline(table, row); rows++) {
        SCOPED_TRACE(row);
        std::istringstream stream(row);
        Words cells(4);
        for (std::string &cell : cells)
            std::getline(stream, cell, '\t');
        if (can_launch(std::stoi(cells[0])))
            check_row(std::stoi(cells[0]), cells[1], cells[2], cells[3]);
    }
    EXPECT_EQ(rows, 39);
}

TEST(Command, HelpVersionAndADescribedJobNeedNoMpi)
{
    std::string broken_mpi = "OMPI_MCA_pml=absent ";
    EXPECT_HOLDS(succeed(broken_mpi + emulated + "--nx=7 --bad --help").out, "--gpu-aware-mpi=auto|on|off");
    EXPECT_HOLDS(succeed(broken_mpi + emulated + "--version").out, "GPU back end: emulated");
    EXPECT_HOLDS(succeed(broken_mpi + emulated + "16 --dry-run --ranks=8").out, "2 x 2 x 2");
}

TEST(Command, PrintsEachValueWithItsSource)
{
    Folder folder;
    folder.write("Final.dat", "a\nb\n32 24 16\n");
    std::string out = succeed(emulated + "--dry-run --dat Final.dat --ny=40 --strict", folder).out;
    EXPECT_HOLDS(out,
                 "32 x 40 x 16 (nx: the --dat file, line 3; ny: command line; nz: the --dat file, line 3)");
    EXPECT_HOLDS(out, "0 s, so one set (the default with a size from the command line)");
    EXPECT_HOLDS(out, "cpu (auto: this build's GPU is emulated");
    EXPECT_HOLDS(out, "Rules         strict");
    EXPECT_LACKS(out, "Final");
}

TEST(Command, RefusesFilesThatItCannotUse)
{
    expect_refusal(emulated + "--dat=absent.dat", {"absent.dat", "No such file"});
    expect_refusal(emulated + "--dat=.", {"Is a directory"});
    expect_refusal("truncate -s 1G big && " + emulated + "--dat=big", {"longer than the limit"});
    expect_refusal(emulated + "run.dat", {"'run.dat'", "--dat"});
    expect_refusal(emulated + "in/run.dat", {"'in/run.dat'", "--dat", "No such file"});
    expect_refusal("touch file && " + emulated + "16 --out=file/results", {"file/results"});
    expect_refusal("touch file && " + emulated + "16 --dry-run --json=file/plan.json", {"file"});
}

TEST(Command, ReadsAnInputFileThatIsAPlainArgument)
{
    EXPECT_HOLDS(succeed(emulated + inputs + "plain.dat --dry-run").out,
                 "32 x 24 x 16 (the --dat file, line 3)");
}

TEST(Command, FindsAFullDiskBeforeItMeasures)
{
    for (const char *command : {"16", "16 --solo", "net noise"})
        expect_refusal(emulated + command + " --json=/dev/full", {"/dev/full: No space left"});
}

TEST(Command, OutlivesAClosedPipe)
{
    Folder folder;
    // The loop ends once the reader has gone.
    folder.run("{ (trap '' PIPE; while echo; do :; done); " + emulated +
               "16 --backend=cpu; echo $? >code; } | true");
    EXPECT_EQ(read_file(folder.only("code")), "0\n");
    EXPECT_HOLDS(read_file(folder.only("HPCG*")), "HPCG result is VALID");
    EXPECT_TRUE(folder.result()["hpcg"]["valid"].boolean());
}

TEST(Command, ScoreWarnsOfAnOverriddenOptionAndLeavesNoHalfFilter)
{
    Folder folder;
    std::string score = emulated + "score " TEST_DATA "/profile-format-1.json ";
    EXPECT_HOLDS(succeed(score + "-f absent -f " TEST_DATA "/sample.filter").err, "overrides");
    EXPECT_EQ(folder.run("ulimit -f 0; " + score + "-g >/dev/null").exit_code, 3);
    EXPECT_EQ(folder.matches("*"), Words{});
}

TEST(Command, RunsAndExitsWithZero)
{
    Folder folder;
    Outcome outcome =
        succeed(emulated + "16 16 16 0 --backend=reference --out=results --json=r.json", folder);
    Json result = Json::load(folder.only("r.json"));
    EXPECT_TRUE(result["hpcg"]["valid"].boolean());
    EXPECT_EQ(result["plan"]["rules"].text(), "strict");
    EXPECT_GT(result["ranks"].items().at(0)["compute_seconds"].number(), 0);
    EXPECT_EQ(folder.matches("results/*.txt").size(), 2U);
    EXPECT_EQ(occurrences(outcome.out, "Final"), 1);
    EXPECT_HOLDS(outcome.out, "\nReport: results/HPCG-Benchmark_3.1_");
    EXPECT_HOLDS(outcome.out, "\nResult: r.json\nPage: results/rochpcg_");

    outcome = succeed("OMP_NUM_THREADS=1 " + emulated + "16 16 16 0 --tol=1e-3 --print-report", folder);
    EXPECT_HOLDS(outcome.out, "THIS IS NOT A VALID RUN");
    EXPECT_EQ(occurrences(outcome.out, read_file(folder.only("HPCG*"))), 1);
    EXPECT_HOLDS(outcome.out, "\nReport: HPCG-Benchmark_3.1_");
}

TEST(Command, ALauncherThatMpiDoesNotSeeIsAnError)
{
    expect_refusal("PMI_SIZE=4 PMI_RANK=0 " + emulated + "16", {"started 4 tasks", "MPI sees one"});
    succeed("SLURM_NTASKS=4 " + emulated + "16 --dry-run");
}

TEST(Command, ALongRunDoesNotFallBackToTheCpu)
{
    expect_refusal(listed + "16 16 16 1800", {"none is listed", "--backend=cpu"});
    EXPECT_HOLDS(succeed(listed + "16 16 16 1800 --dry-run").err, "warning: this build is for GPUs");
    EXPECT_HOLDS(succeed(listed + "16 16 16 1800 --dry-run --ranks=2").err, "on the CPU of this host (");
    EXPECT_EQ(succeed(listed + "16 16 16 1800 --dry-run --backend=cpu").err, "");
    EXPECT_EQ(succeed(listed + "16 16 16 1799 --dry-run").err, "");
    EXPECT_EQ(succeed(emulated + "16 16 16 1800 --dry-run").err, "");
}

TEST(Command, AGpuThatIsAskedForMustBeThere)
{
    expect_refusal(listed + "16 --backend=gpu", {"no usable GPU", "none is listed"});
    expect_refusal("TEST_GPUS=1:64 " + listed + "16 --dev=1", {"no such GPU", "sees 1"});
    expect_refusal("TEST_GPUS=1:64 " + listed + "16 --dev=0 --backend=cpu", {"uses none"});
    expect_refusal("TEST_GPUS=1:64,2:64 " + listed + "16 --dev=1", {"GPU 1 is only listed"}, Folder(), 3);
}

TEST(Command, AProblemMustFitTheGpuAndWithVerifyTheHost)
{
    expect_refusal("TEST_GPUS=1:64 " + listed + "104", {"too large", "GPU memory", "size that fits is "});
    std::string many_ranks = listed + "1024 --dry-run --device-memory=10T --ranks-per-node=4096";
    succeed(many_ranks);
    expect_refusal(many_ranks + " --verify=host", {"too large", "host memory for --verify=host"});
}

TEST(Command, AProblemMustFitTheAddressSpaceLimit)
{
    std::string limited = "ulimit -v 2000000 && " + emulated;
    if (Folder().run(limited + "--version").exit_code != 0)
        GTEST_SKIP() << "the address sanitizer needs more address space";
    succeed(limited + "64 --dry-run");
    expect_refusal(limited + "168 --dry-run", {"too large"});
}

TEST(Command, PlansADescribedJob)
{
    Folder folder;
    Outcome outcome = succeed(listed + "--dry-run --mem=25% --rt=1860 --ranks=512 --ranks-per-node=8 "
                                       "--device-memory=64G --json=plan.json",
                              folder);
    Json plan = Json::load(folder.only("plan.json"))["plan"];
    EXPECT_EQ(plan["backend"].text(), "gpu");
    EXPECT_EQ(spelled(plan["grid"]), "8 8 8 ");
    // A listed GPU has the CPU back end's footprint, whose data are 81% of its peak.
    EXPECT_NEAR(plan["bytes_per_rank"].number() / (64.0 * (1 << 30)), 0.25 / 0.81, 0.01);
    for (const char *part : {"512 ranks on 64 nodes", "Official      yes", "an estimate"})
        EXPECT_HOLDS(outcome.out, part);
}

TEST(Command, RaisesAnyMemFromAQuarterUpToTheLeastOfficialSize)
{
    for (const char *machine : {"--device-memory=80GB", "--device-memory=192G --strict --ranks=27",
                                "--device-memory=512G --backend=cpu --ranks=64 --ranks-per-node=8"}) {
        SCOPED_TRACE(machine);
        const Folder folder;
        const std::string command = listed + "--dry-run --rt=1860 --json=plan.json " + machine + " ";
        const auto size = [&] { return Json::load(folder.only("plan.json"))["plan"]["local"]; };
        EXPECT_HOLDS(succeed(command + "--mem=25%", folder).out, "raised to the least size");
        const std::string least = spelled(size());
        const std::vector<double> sides = size().numbers();
        EXPECT_HOLDS(succeed(command + "--mem=0.28", folder).out, "Official      yes");
        EXPECT_EQ(spelled(size()), least);

        // The near-cubic size before it.
        const std::string smaller = std::to_string(int(sides[2]) - 8) + " " + std::to_string(int(sides[0])) +
                                    " " + std::to_string(int(sides[1]));
        EXPECT_HOLDS(succeed(command + smaller).out, "less than a quarter of the memory (use --mem=25%)");
        std::string tiny = succeed(command + "16 16 16").out;
        EXPECT_HOLDS(tiny, "CG's data fill less than a quarter of the memory");
        EXPECT_HOLDS(tiny, "% of the job's memory at the peak\n");
        EXPECT_LACKS(tiny, " 0.0%");
        for (const char *other : {"--mem=24%", "--mem=50%", "--mem=25% --solo"})
            EXPECT_LACKS(succeed(command + other).out, "raised") << other;
    }
}

TEST(Command, JudgesTheQuarterByTheDataThatTheReportShows)
{
    const auto share_shown = [](const std::string &size, int shortfalls_of_memory) {
        const Folder folder;
        succeed("ROCHPCG_EMULATOR_MEMORY=9000000 " + emulated + "--backend=gpu --tol=0.5 " + size, folder);
        const std::string report = read_file(folder.only("HPCG*")), key = "used for data (Gbytes)=";
        const double share = std::stod(report.substr(report.find(key) + key.size())) / 9e-3;
        const Json hpcg = folder.result()["hpcg"];
        EXPECT_GE(hpcg["memory_fraction"].number(), 0.25) << size;
        EXPECT_NEAR(hpcg["data_fraction"].number(), share, 1e-5);
        EXPECT_EQ(occurrences(report, "at least 25% of the memory"), shortfalls_of_memory);
        return share;
    };
    EXPECT_LT(share_shown("16 16 16", 1), 0.25);
    EXPECT_GE(share_shown("--mem=25%", 0), 0.25);
}

TEST(DescribedJob, IsPlannedInAShellThatHasALaunchersVariables)
{
    for (const char *command : {"16", "check", "net"})
        EXPECT_HOLDS(
            succeed("SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=0 " + emulated + command + " --dry-run --ranks=64")
                .out,
            "64 ranks");
}

// An H100 that is sold as 80GB has 85.0e9 bytes.
TEST(DescribedJob, IsOfficialOnTheCardWhoseLabelWasGiven)
{
    const Folder folder;
    const std::string dry_run = emulated + "--backend=gpu --dry-run --ranks=8 --ranks-per-node=8 ";
    EXPECT_HOLDS(succeed(dry_run + "--mem=25% --device-memory=80GB --json=plan.json", folder).out,
                 "the true");
    const std::string size = spelled(Json::load(folder.only("plan.json"))["plan"]["local"]);
    const std::string out = succeed(dry_run + size + "--device-memory=85017493504").out;
    EXPECT_GE(std::stod(out.substr(out.find("at least ") + 9)), 25) << out;
    EXPECT_LACKS(out, "the true");
}

TEST(DescribedJob, MemPicksALongPeriodForTheCardAtHand)
{
    auto size = [](const std::string &khz, const char *options) {
        const Folder folder;
        succeed("ROCHPCG_EMULATOR_MEMORY=85000000000 ROCHPCG_EMULATOR_MEMORY_KHZ=" + khz + " " + emulated +
                    "--dry-run --backend=gpu --mem=70% --json=plan.json" + options,
                folder);
        return Json::load(folder.only("plan.json"))["plan"]["local"].numbers();
    };
    // At 3352 GB/s the cube has three runs, and a box with narrower layers makes better use of them.
    const std::vector<double> cube = size("0", ""), longer = size("3273750", "");
    EXPECT_GT(longer[2], 1.1 * cube[2]);
    EXPECT_EQ(size("3273750", " --ranks=1"), longer);
    EXPECT_EQ(size("3273750", " --solo"), cube);
}

class TwoRanks : public testing::Test
{
protected:
    void SetUp() override
    {
        if (!can_launch(2))
            GTEST_SKIP() << "built without MPI";
    }
};

TEST_F(TwoRanks, MustBeGivenTheSameValues)
{
    expect_refusal(launch_pair(emulated + "16 16 16 5", emulated + "16 16 16 6"),
                   {"rank 0 has --rt=5", "rank 1 has --rt=6"});
    expect_refusal(launch_pair(emulated + "16 16 16", emulated + "16 16 24"), {"conflicting sizes"});
    expect_refusal(launch_pair(emulated + "16", emulated + "16 --typo"), {"--typo"});
}

TEST_F(TwoRanks, PlanADescribedJobOnce)
{
    EXPECT_EQ(occurrences(succeed(launcher(2) + emulated + "16 --dry-run --ranks=4").out, "Process grid"), 1);
}

TEST_F(TwoRanks, MustArriveAtTheSameDefaultRuntime)
{
    Folder folder;
    folder.write("hpcg.dat", "a\nb\n16 16 16\n");
    expect_refusal(launch_pair(emulated + "--dry-run", emulated + "--dry-run --nz=16"),
                   {"rank 0 would run for 1800 s and rank 1 for 0 s"}, folder);
}

TEST_F(TwoRanks, AreNamedRightlyThoughSolo)
{
    std::string solo = listed + "--solo 104 104 ";
    expect_refusal(launch_pair(solo + "104", solo + "96"), {"rank 1 has 104 x 104 x 96"});
    const std::string plan = solo + "--dry-run";
    expect_refusal(launch_pair("env TEST_GPUS=1:8192 " + plan, "env TEST_GPUS=2:64 " + plan),
                   {"rank 1 needs"});
    // In the run itself, the rank fails alone.
    const Outcome outcome =
        Folder().run(launch_pair("env TEST_GPUS=1:8192 " + solo, "env TEST_GPUS=2:64 " + solo));
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_EQ(occurrences(outcome.out, "though other ranks have enough"), 1) << outcome.out;
    EXPECT_HOLDS(outcome.out.substr(outcome.out.rfind("Rank ", outcome.out.find("though other ranks")), 7),
                 "Rank 1 ");
}

TEST_F(TwoRanks, MayBeGivenTheirOwnSlabsDepth)
{
    std::string slabs = emulated + "--dry-run --nx=16 --ny=16 --npz=2 --pz=1 --zl=16 --zu=32 ";
    EXPECT_HOLDS(succeed(launcher(2) + slabs).out, "Global size   16 x 16 x 48");
    EXPECT_HOLDS(succeed(launch_pair(slabs + "--nz=16", slabs + "--nz=32")).out,
                 "Global size   16 x 16 x 48");
    expect_refusal(launch_pair(slabs + "--nz=32", slabs + "--nz=16"), {"rank 0 was given nz = 32"});
}

TEST_F(TwoRanks, MustAllFindAGpuOrNone)
{
    expect_refusal(launch_pair("env TEST_GPUS=1:64 " + listed + "16", listed + "16"),
                   {"different back ends", "rank 1"});
}

TEST_F(TwoRanks, WithDifferentBackEndsArePlannedEachForItsOwnSlab)
{
    const Folder folder;
    const std::string slabs =
        listed + "--dry-run --json=plan.json --nx=128 --ny=128 --npz=2 --pz=1 --zl=16 --zu=1024 --rt=1860 ";
    const Outcome outcome = succeed("OMP_NUM_THREADS=1 TEST_GPUS=1:16384 " +
                                        launch_pair(slabs + "--backend=cpu", slabs + "--backend=gpu"),
                                    folder);
    // The GPU's slab would not fit some hosts, and would take one thread an hour. The CPU's takes 55 s.
    for (const char *part :
         {"cpu on 1 rank with nz = 16: 0.1", "gpu on 1 rank with nz = 1024: 9.", "of 17.180 GB",
          "Rules         vendor", "Halos         staged", "request 0:34:00"})
        EXPECT_HOLDS(outcome.out, part);
    EXPECT_LACKS(outcome.out, "--mem");
    EXPECT_LACKS(outcome.err, "--pz");
    EXPECT_EQ(Json::load(folder.only("plan.json"))["plan"]["backend"].text(), "cpu+gpu");
}

TEST_F(TwoRanks, WithDifferentBackEndsShareOneRuleSetAndNeedASize)
{
    const std::string gpu = emulated + "--dry-run --backend=gpu ",
                      plain = emulated + "--dry-run --backend=reference ";
    const Outcome outcome = succeed(launch_pair(gpu + "16", plain + "16"));
    EXPECT_HOLDS(outcome.out, "Rules         strict (one back end has no shortcuts)");
    EXPECT_HOLDS(outcome.err, "the gpu and reference ranks have the same size");
    expect_refusal(launch_pair(gpu + "--mem=1%", plain + "--mem=1%"), {"--mem cannot size", "--pz"});
}

TEST_F(TwoRanks, SpreadOverGpusUnlessToldToShare)
{
    std::string command = "TEST_GPUS=1:64,2:64 " + launcher(2) + listed + "16 --dry-run ";
    Outcome one_number = succeed(command + "--dev=0"), shared = succeed(command + "--dev=1,1");
    EXPECT_EQ(occurrences(one_number.out, "GPU 1 at ffff:02:00.0"), 1);
    EXPECT_HOLDS(one_number.err, "so they spread");
    EXPECT_LACKS(one_number.err, "share one GPU");
    EXPECT_EQ(occurrences(shared.out, "GPU 1 at ffff:02:00.0"), 2);
    EXPECT_HOLDS(shared.out, "of 0.034 GB");
    EXPECT_HOLDS(shared.err, "share one GPU");
    EXPECT_HOLDS(shared.err, "1 of the 2 GPUs");
}

TEST_F(TwoRanks, WithAGpuEachAreSizedForTheSmaller)
{
    std::string command = listed + "--dry-run --mem=50% --dev=0 --json=plan.json";
    Folder folder;
    Outcome outcome =
        succeed(launch_pair("env TEST_GPUS=1:8192 " + command, "env TEST_GPUS=2:1024 " + command), folder);
    EXPECT_LACKS(outcome.err, "GPU");
    EXPECT_HOLDS(outcome.err, "this run cannot be official");
    EXPECT_NEAR(Json::load(folder.only("plan.json"))["plan"]["bytes_per_rank"].number() / (1 << 30), 0.53,
                0.03);
}

TEST_F(TwoRanks, HandGpuMemoryToMpiOnlyIfItCanTakeIt)
{
    std::string command = launcher(2) + emulated + "16 --dry-run --backend=gpu ";
    std::string aware = "ROCHPCG_EMULATOR_GPU_AWARE_MPI=1 ";
    EXPECT_HOLDS(succeed(command).out, "staged on the host");
    EXPECT_HOLDS(succeed(aware + command).out, "GPU memory goes to MPI");
    EXPECT_HOLDS(succeed(aware + command + "--gpu-aware-mpi=off").out, "staged on the host");
    expect_refusal(command + "--gpu-aware-mpi=on", {"cannot take this GPU's memory"});
}

} // namespace
