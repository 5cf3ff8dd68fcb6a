// Whole runs of the program: against reference HPCG 3.1, and with planted faults.
#include "support/program.hpp"

#include <gtest/gtest.h>

namespace
{

const std::string program = TEST_BIN "/rochpcg-emulated ";

std::vector<Json> reference_runs()
{
    return Json::load(TEST_DATA "/reference-runs.json")["runs"].items();
}

// Below 1e-9, rounding takes over.
void expect_history(const std::vector<double> &found, const std::vector<double> &expected)
{
    for (size_t i = 0; i < expected.size() && expected[i] > 1e-9; i++) {
        ASSERT_LT(i, found.size());
        EXPECT_NEAR(found[i] / expected[i], 1, 1e-8) << "iteration " << i + 1;
    }
}

Json run_valid(int ranks, const std::string &arguments, const std::string &variables = "")
{
    Folder folder;
    Outcome outcome =
        folder.run("OMP_NUM_THREADS=1 " + variables + " " + launcher(ranks) + program + arguments);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
    std::string report = read_file(folder.only("HPCG*"));
    EXPECT_EQ(occurrences(report, "PASSED"), 4);
    EXPECT_EQ(occurrences(report, "HPCG result is VALID with a GFLOP/s rating of="), 1);
    return folder.result();
}

void expect_reproduced(const Json &expected, const std::string &options, const std::string &variables = "")
{
    Json result = run_valid(static_cast<int>(expected["ranks"].number()),
                            expected["args"].text() + " " + options, variables);
    Json hpcg = result["hpcg"], spectral = hpcg["checks"]["spectral"];
    EXPECT_EQ(result["plan"]["grid"].numbers(), expected["grid"].numbers());
    EXPECT_EQ(hpcg["equations"].number(), expected["equations"].number());
    EXPECT_EQ(hpcg["nonzeros"].number(), expected["nonzeros"].number());
    EXPECT_NEAR(hpcg["initial_residual"].number() / expected["initial_residual"].number(), 1, 1e-13);
    EXPECT_EQ(hpcg["reference_residuals"].numbers().size(), 50U);
    expect_history(hpcg["reference_residuals"].numbers(), expected["residuals"].numbers());

    double iterations = hpcg["iterations"].number();
    if (iterations == 50) {
        EXPECT_NEAR(hpcg["flops"].number() / expected["flops_per_set"].number(), 1, 5e-6);
    }
    EXPECT_NEAR(hpcg["credited_flops"].number() / expected["flops_per_set"].number(), 1, 1e-3);
    double overhead = (hpcg["setup_seconds"].number() + hpcg["optimize_seconds"].number()) / 10;
    EXPECT_NEAR(hpcg["rating_gflops"].number() * 1e9 * (hpcg["seconds"].number() + overhead) * iterations /
                    50 / hpcg["flops"].number(),
                1, 1e-12);

    if (result["plan"]["backend"].text() != "gpu") {
        expect_history(hpcg["optimized_residuals"].numbers(), expected["residuals"].numbers());
        EXPECT_EQ((std::vector<double>{spectral["plain_iterations"].number(),
                                       spectral["preconditioned_iterations"].number()}),
                  expected["spectral_iterations"].numbers());
        if (expected["residuals"].numbers().back() > 1e-16) {
            EXPECT_EQ(iterations, 50);
        }
    }
}

class ReferenceRun : public testing::TestWithParam<int>
{
};

TEST_P(ReferenceRun, IsReproducedOnTheCpu)
{
    Json expected = reference_runs()[GetParam()];
    if (!can_launch(static_cast<int>(expected["ranks"].number())))
        GTEST_SKIP() << "needs MPI";
    expect_reproduced(expected, "--backend=cpu");
}

INSTANTIATE_TEST_SUITE_P(All, ReferenceRun, testing::Range(0, static_cast<int>(reference_runs().size())));

Json smallest_run_on(int ranks)
{
    for (const Json &run : reference_runs())
        if (run["ranks"].number() == ranks)
            return run;
    throw std::runtime_error("no such reference run");
}

TEST(Runs, EveryBackEndAndRuleSetReproducesTheReference)
{
    for (const char *options :
         {"--backend=reference", "--backend=cpu --strict", "--backend=cpu --verify=host", "--backend=gpu",
          "--backend=gpu --strict --verify=host"}) {
        SCOPED_TRACE(options);
        expect_reproduced(smallest_run_on(1), options);
    }
}

TEST(Runs, ThreadsKeepTheNaturalOrder)
{
    expect_reproduced(reference_runs()[2], "--backend=cpu", "OMP_NUM_THREADS=5");
}

TEST(Runs, TheEmulatedGpuIsValidOnSeveralRanks)
{
    if (!can_launch(8))
        GTEST_SKIP() << "needs MPI";
    expect_reproduced(smallest_run_on(8), "--backend=gpu");
    Json result =
        run_valid(2, "16 16 16 --backend=gpu", "ROCHPCG_EMULATOR_GPU_AWARE_MPI=1 ROCHPCG_EMULATOR_WARP=32");
    EXPECT_TRUE(result["hpcg"]["emulated"].boolean());
}

TEST(Runs, NameTheOrderAndTheScheduleAndCountTheirTraffic)
{
    auto run = [](const char *settings) { return run_valid(1, "16 16 16 --backend=gpu", settings)["hpcg"]; };
    auto level = [](const Json &hpcg, int depth) { return hpcg["levels"].items().at(depth); };
    Json colours = run("ROCHPCG_GPU_SCHEDULE=colours ROCHPCG_GPU_PERIOD=0");
    Json stages = run("ROCHPCG_GPU_SCHEDULE=colours ROCHPCG_GPU_PERIOD=8");
    Json streams = run("ROCHPCG_GPU_SCHEDULE=launches ROCHPCG_GPU_PERIOD=8");
    EXPECT_EQ(level(colours, 0)["order"].text(), "colours");
    EXPECT_EQ(level(colours, 0)["schedule"].text().find("colours"), 0U);
    EXPECT_EQ(level(streams, 0)["order"].text(), "layers, period 8");
    EXPECT_EQ(level(streams, 0)["schedule"].text(), "launches on 2 streams, Ux inside, graph");
    EXPECT_EQ(level(streams, 3)["order"].text(), "colours");
    EXPECT_EQ(level(streams, 3)["schedule_trials"].items().at(0)["name"].text(), "colours");
    EXPECT_EQ(level(run_valid(1, "16 16 16 --backend=cpu")["hpcg"], 0)["order"].text(), "natural");
    EXPECT_EQ(streams["optimized_residuals"].numbers(), stages["optimized_residuals"].numbers());
    // Other colours' x 112, U x apart 16, the residual 9; and the last stage, which is swept once, is
    // smaller.
    double saved_bytes = colours["bytes_per_iteration"].number() - streams["bytes_per_iteration"].number();
    EXPECT_NEAR(saved_bytes / (16 * 16 * 16), 112 + 16 + 9 - 4.5, 1);

    EXPECT_GT(level(streams, 0)["schedule_trials"].items().at(1)["seconds"].number(), 0);
}

TEST(Runs, StayValidWithoutGraphsThatAreFaulty)
{
    Folder folder;
    Outcome outcome =
        folder.run("ROCHPCG_EMULATOR_DEFECT=bad-graphs " + program + "16 16 16 0 --backend=gpu");
    EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
    EXPECT_EQ(occurrences(outcome.err, ", graph\" does not give the bits of plain launches"), 4)
        << outcome.err;
    EXPECT_EQ(occurrences(outcome.out, "\"colours, Ux apart\" on levels 0-2, \"colours\" on level 3"), 1)
        << outcome.out;
    Json result = folder.result();
    EXPECT_EQ(result["hpcg"]["levels"].items().at(0)["schedule"].text(), "colours, Ux apart");
    EXPECT_TRUE(result["hpcg"]["levels"].items().at(0)["schedule_trials"].items().at(1)["dropped"].boolean());
    EXPECT_EQ(result["findings"].items().at(0)["kind"].text(), "schedule_dropped");
}

TEST(Runs, SlabsOfTwoDepthsSolveTheSameGlobalProblem)
{
    if (!can_launch(3))
        GTEST_SKIP() << "needs MPI";
    Json slabs =
        run_valid(3, "--nx=16 --ny=16 --npx=1 --npy=1 --npz=3 --pz=1 --zl=24 --zu=16 --backend=cpu")["hpcg"];
    Json whole = run_valid(1, "16 16 56 --backend=cpu")["hpcg"];
    for (const char *key : {"equations", "nonzeros", "initial_residual"})
        EXPECT_EQ(slabs[key].number(), whole[key].number()) << key;
}

TEST(Runs, SetsRepeatUntilTheRuntimeIsReachedAndNoLonger)
{
    Json hpcg = run_valid(can_launch(2) ? 2 : 1, "16 16 16 0.5 --backend=cpu")["hpcg"];
    std::vector<double> seconds = hpcg["set_seconds"].numbers(), residuals = hpcg["set_residuals"].numbers();
    EXPECT_GE(hpcg["seconds"].number(), 0.5);
    EXPECT_EQ(hpcg["sets"].number(), seconds.size());
    EXPECT_EQ(residuals, std::vector<double>(residuals.size(), residuals[0]));

    Json alone = run_valid(1, "16 16 16 0.5 --backend=cpu")["hpcg"];
    EXPECT_LT(alone["seconds"].number() - alone["set_seconds"].numbers().back(), 0.5);
}

TEST(Runs, AGivenToleranceSetsTheIterationsAndIsNeverValid)
{
    Folder folder;
    Outcome outcome = folder.run(program + "16 16 16 --backend=cpu --tol=1e-50");
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(occurrences(outcome.out, "*** WARNING *** THIS IS NOT A VALID RUN ***"), 1);
    Json hpcg = folder.result()["hpcg"];
    std::vector<double> residuals = hpcg["optimized_residuals"].numbers();
    EXPECT_FALSE(hpcg["valid"].boolean());
    ASSERT_GT(residuals.size(), 50U);
    EXPECT_EQ(hpcg["iterations"].number(), residuals.size());
    EXPECT_LE(residuals.back(), 1e-50);
    EXPECT_GT(residuals[residuals.size() - 2], 1e-50);
}

TEST(Runs, TheHostBackEndsPredictTheirPeakMemory)
{
    for (const char *arguments : {"64 56 48 --backend=cpu --tol=1", "40 32 32 --backend=reference"}) {
        Folder folder;
        ASSERT_EQ(folder.run(program + arguments).exit_code, 0);
        Json result = folder.result();
        double peak = result["hpcg"]["peak_bytes_per_rank"].number();
        EXPECT_NEAR(result["plan"]["bytes_per_rank"].number() / peak, 1.025, 0.025) << arguments;
        EXPECT_LE(peak / result["hpcg"]["equations"].number(), 620) << arguments;
    }
}

// Rank 2 goes on with its set only once another, given this fault, has worked beyond its own.
Outcome run_solo_with_late_rank(const Folder &folder, const std::string &fault, const std::string &options)
{
    const std::string run = " " TEST_BIN "/rochpcg-faulty 16 16 16 0 --backend=cpu --solo " + options;
    return folder.run("OMP_NUM_THREADS=1 timeout -k 5 120 " + launcher(2) + "env TEST_FAULT=" + fault + run +
                      " : -n 1 env TEST_FAULT=awaits_extra_work" + run);
}

TEST(Solo, KeepsAFinishedDeviceBusyAndRatesNoneOfThatWork)
{
    if (!can_launch(3))
        GTEST_SKIP() << "needs MPI";
    Folder folder;
    Outcome outcome = run_solo_with_late_rank(folder, "signals_extra_work", "");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
    std::vector<Json> devices = folder.result()["solo"]["devices"].items();
    ASSERT_EQ(devices.size(), 3U);
    for (const Json &device : devices) {
        EXPECT_EQ(device["sets"].number(), 1);
        EXPECT_EQ(device["outcome"].text(), "passed");
    }
}

TEST(Solo, BusyDevicesDoNotHideOneThatHangs)
{
    if (!can_launch(3))
        GTEST_SKIP() << "needs MPI";
    Folder folder;
    Outcome outcome = run_solo_with_late_rank(folder, "none", "--stall-limit=4");
    EXPECT_EQ(outcome.exit_code, 1) << outcome.err;
    std::vector<Json> devices = folder.result()["solo"]["devices"].items();
    EXPECT_EQ(devices.at(0)["rank"].number(), 2);
    EXPECT_EQ(devices.at(0)["failure_text"].text(),
              "the device hangs: no progress for 2 s, in phase timed_sets");
    EXPECT_EQ(devices.at(1)["outcome"].text(), "passed");
}

struct Fault {
    const char *name;
    int ranks;
    const char *arguments;
    std::vector<const char *> failed_checks;
};

class PlantedFault : public testing::TestWithParam<Fault>
{
};

TEST_P(PlantedFault, EndsInAnInvalidReport)
{
    const Fault &fault = GetParam();
    if (!can_launch(fault.ranks))
        GTEST_SKIP() << "needs MPI";
    Folder folder;
    Outcome outcome =
        folder.run("OMP_NUM_THREADS=1 TEST_FAULT=" + std::string(fault.name) + " " + launcher(fault.ranks) +
                   TEST_BIN "/rochpcg-faulty 16 16 16 --backend=cpu " + fault.arguments);
    EXPECT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
    EXPECT_EQ(occurrences(outcome.out, "*** WARNING *** INVALID RUN"), 1);
    std::string report = read_file(folder.only("HPCG*"));
    EXPECT_EQ(occurrences(report, "Final Summary::HPCG result is=INVALID."), 1);
    EXPECT_EQ(occurrences(report, "rating of"), 0);
    for (const char *check : fault.failed_checks)
        EXPECT_EQ(folder.result()["hpcg"]["checks"][check]["outcome"].text(), "failed") << check;
}

const Fault faults[] = {
    {"unsymmetric_product", 1, "", {"symmetry"}},
    {"wrong_fused_product", 1, "", {"iteration_count"}},
    {"skipped_sweep", 1, "", {"symmetry", "smoother"}},
    {"doubled_sweep", 1, "", {"smoother", "cross_check"}},
    {"skipped_prolongation", 1, "", {"cross_check"}},
    {"ignored_diagonal", 1, "", {"spectral"}},
    {"skipped_update", 1, "", {"iteration_count"}},
    {"lost_halo", 2, "", {"matrix"}},
    {"swapped_halo", 2, "", {"symmetry"}},
    {"nan_in_second_set", 1, "--rt=3", {"set_residual", "reproducibility"}},
};

INSTANTIATE_TEST_SUITE_P(All, PlantedFault, testing::ValuesIn(faults),
                         [](const auto &info) { return info.param.name; });

} // namespace
