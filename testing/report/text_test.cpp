// The text report, the log and standard output.
#include "report/made_up_run.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

extern "C" {
#include "probes/hpcg/diagnosis.h"
#include "render/placement.h"
}

namespace
{

std::vector<std::string> keys_of(const std::string &report)
{
    std::vector<std::string> keys = lines_of(report);
    for (std::string &line : keys)
        line = line.substr(0, line.find('='));
    return keys;
}

using TextReport = MadeUpRun;

TEST_F(TextReport, HoldsEveryFigure)
{
    write();
    EXPECT_EQ(report_text(), read_file(TEST_DATA "/made-up-report.txt"));
}

TEST_F(TextReport, HasTheKeysOfTheReferenceInItsOrder)
{
    backend.name = "reference";
    backend.is_reference = true;
    plan.runtime_seconds = 0;
    write();
    std::string reference = read_file(TEST_DATA "/reference-report.txt");
    std::vector<std::string> keys = keys_of(reference);
    keys.insert(std::find(keys.begin(), keys.end(), "Final Summary") + 3,
                {"Program", "Rule set", "Device", "Not official. An official run needs"});
    EXPECT_EQ(keys_of(report_text()), keys);
    EXPECT_TRUE(holds(report_text(), reference.substr(reference.find("Final Summary::You have selected"))));
}

TEST_F(TextReport, HasTheRatingOnTheLineOfTheReference)
{
    write();
    std::string rating = "Final Summary::HPCG result is VALID with a GFLOP/s rating of=";
    EXPECT_EQ(lines_of(read_file(TEST_DATA "/reference-report.txt")).at(118).find(rating), 0U);
    EXPECT_EQ(lines_of(report_text()).at(118), rating + "4.00000");
    fail_check(CHECK_SYMMETRY);
    write();
    EXPECT_EQ(lines_of(report_text()).at(118), "Final Summary::HPCG result is=INVALID.");
    EXPECT_TRUE(ends_with(report_text(), "You may NOT submit these results for consideration.\n"));
}

TEST_F(TextReport, AsksForAnUploadFrom1800Seconds)
{
    result.total.seconds = 1800;
    write();
    EXPECT_TRUE(ends_with(report_text(), "19.9%)\nFinal Summary::Please upload results "
                                         "from the YAML file contents to=http://hpcg-benchmark.org\n"));
    result.total.seconds = 1799.99;
    write();
    EXPECT_TRUE(ends_with(report_text(), "must be at least=1800\n"));
}

TEST_F(TextReport, NamesWhatMadeItAndWhatKeepsALongRunFromBeingOfficial)
{
    result.total.seconds = 1860;
    result.shortfalls = SHORTFALL_MEMORY;
    write();
    EXPECT_TRUE(
        holds(report_text(), "\nNot official. An official run needs=a problem that fills at least 25%"));
    EXPECT_TRUE(ends_with(report_text(), "contents to=http://hpcg-benchmark.org\n"));

    result.shortfalls = 0;
    plan.rules = RULES_STRICT;
    snprintf(infos[1].device, sizeof infos[1].device, "Other\ncard");
    write();
    EXPECT_TRUE(holds(report_text(),
                      "reasons is=4.95000\nProgram=rochpcg 1.2.3 (commit abc123)\nRule set=strict\n"
                      "Device=Card; Other?card\nFinal Summary::Please upload"));
}

TEST_F(TextReport, RepeatsTheKeysOfEachSlab)
{
    plan.geometry = {0, {1, 1, 5}, {32, 24, 0}, 2, 16, 40, nullptr};
    write();
    EXPECT_TRUE(holds(report_text(), "Global nz=152\n"));
    EXPECT_TRUE(holds(report_text(), "::ny=24\n"
                                     "Local Domain Dimensions::Lower ipz=0\n"
                                     "Local Domain Dimensions::Upper ipz=1\n"
                                     "Local Domain Dimensions::nz=16\n"
                                     "Local Domain Dimensions::Lower ipz=2\n"
                                     "Local Domain Dimensions::Upper ipz=4\n"
                                     "Local Domain Dimensions::nz=40\n####"));
    EXPECT_TRUE(holds(console, "Local domain: 32 x 24 x 16\nGlobal domain: 32 x 24 x 152\n"));
}

TEST_F(TextReport, GivesTheLargestMachinesNoExponent)
{
    result.rating_gflops = 17406900.25;
    result.levels[0].memory_bytes = 4.5e15;
    result.levels[0].nonzeros = 270000000000000;
    write();
    EXPECT_TRUE(holds(report_text(), "rating of=17406900.2\n"));
    EXPECT_TRUE(holds(report_text(), "linear system and CG (Gbytes)=4500000.0\n"));
    EXPECT_TRUE(holds(report_text(), "Nonzero Terms=270000000000000\n"));
}

TEST_F(TextReport, ClaimsNoSkippedCheck)
{
    skip_validation();
    write();
    EXPECT_EQ(occurrences(report_text(), "Result=SKIPPED"), 2);
    EXPECT_EQ(occurrences(report_text(), "PASSED"), 2);
    EXPECT_FALSE(holds(report_text(), "is VALID"));
    EXPECT_TRUE(holds(report_text(), "SpMV+MG time=0.0\n"));
    EXPECT_TRUE(holds(console, "Verdict: not validated, on the cpu back end under the vendor rule set\n"
                               "  An official run needs a valid result, so no --tol\n"));
    EXPECT_TRUE(ends_with(console, "process)\n\n*** WARNING *** THIS IS NOT A VALID RUN ***\n"));
}

TEST_F(TextReport, IsInvalidAfterAnyFailedCheckWhichTheVerdictNames)
{
    const std::pair<check, const char *> cases[CHECK_COUNT] = {
        {CHECK_SPECTRAL,
         "spectral failed: 11 iterations without the preconditioner (at most 12) and 1 with it (at most 2)"},
        {CHECK_SYMMETRY, "symmetry failed: the departure is 2.5e-06 for SpMV and 6e-07 for MG (at most 1)"},
        {CHECK_ITERATION_COUNT,
         "iteration_count failed: 52 iterations of at most 500 reach a scaled residual "
         "of 1.5e-07, for a tolerance of 2e-07"},
        {CHECK_REPRODUCIBILITY, "reproducibility failed: the variance of the sets' scaled residuals is 0 "},
        {CHECK_MATRIX, "matrix failed: the largest entry of |A*1 - b| is 0 "},
        {CHECK_SMOOTHER, "smoother failed: a sweep and plain products differ by a relative 3e-16"},
        {CHECK_CROSS, "cross_check failed: the residuals and those of the reference back end differ by a "
                      "relative 4e-13"},
        {CHECK_SET_RESIDUAL, "set_residual failed: set 1 ends at a scaled residual of 0.5, for a tolerance"},
    };
    sets[1].scaled_residual = 0.5;
    result.validation.first_bad_set = 1;
    for (const auto &[failed, words] : cases) {
        SCOPED_TRACE(words);
        fail_check(failed);
        write();
        EXPECT_EQ(occurrences(report_text(), "PASSED"), 3);
        EXPECT_EQ(occurrences(report_text(), "Result=FAILED"), 1);
        EXPECT_TRUE(holds(report_text(), "Final Summary=\nFinal Summary::HPCG result is=INVALID.\n"));
        EXPECT_FALSE(holds(report_text(), "rating"));
        EXPECT_TRUE(
            holds(console, "Verdict: INVALID, on the cpu back end under the vendor rule set\n  Check " +
                               std::string(words)));
        EXPECT_EQ(occurrences(console, " failed: "), 1);
        EXPECT_TRUE(ends_with(console, "process)\n\n*** WARNING *** INVALID RUN\n"));
        result.validation.outcomes[failed] = OUTCOME_PASSED;
    }
}

TEST_F(TextReport, KeepsItsFormWithNumbersThatAreNotFinite)
{
    fail_check(CHECK_SYMMETRY);
    write();
    std::vector<std::string> keys = keys_of(report_text());
    result.validation.mg_departure = result.residual_mean = -NAN;
    result.rating_gflops = INFINITY;
    result.kernels[KERNEL_MG].seconds = 0;
    result.setup_seconds = 1.7e308;
    write();
    EXPECT_EQ(keys_of(report_text()), keys);
    EXPECT_TRUE(holds(report_text(), "Departure for MG=nan\n"));
    EXPECT_TRUE(holds(report_text(), "GFLOP/s Summary::Raw MG=0.0\n"));
    EXPECT_TRUE(holds(console, "Final  =     inf GFlop/s (27.70 GB/s)"));
}

using Console = MadeUpRun;

TEST_F(Console, EndsWithTheTrafficTheVerdictAndTheSummary)
{
    write();
    EXPECT_EQ(console, R"(
  Kernel      seconds   share   GB/s moved  of bandwidth
  DDOT           0.50    5.0%        12.00         60.0%
  WAXPBY         0.25    2.5%        16.00         80.0%
  SpMV           2.00   20.0%        18.00         90.0%
  MG             7.00   70.0%        14.86         74.3%
  all           10.00  100.0%        15.00         75.0%
Measured read bandwidth: 20.00 GB/s, which allows 5.000 GFLOP/s. This run reaches 80.0% of that.

Verdict: VALID but not official, 4.00000 GFLOP/s on the cpu back end under the vendor rule set
  An official run needs timed sets of at least 1800 s (these took 10.0 s)
  An official run needs a problem that fills at least 25% of the memory (this one fills 19.9%)
Report: )" + folder.only("HPCG*") +
                           "\nResult: " + folder.only("*.json") + "\nPage: " + folder.only("*.html") + R"(

The GB/s below use HPCG's model of the bytes, not those moved, and can exceed the bandwidth.

Local domain: 32 x 32 x 32
Global domain: 64 x 32 x 32
Process domain: 2 x 1 x 1

Total Time: 10.00 sec
Setup Time: 12.00 sec
Optimization Time: 0.50 sec

DDOT   =   2.000 GFlop/s (16.00 GB/s)     1.000 GFlop/s per process (8.000 GB/s per process)
WAXPBY =   4.000 GFlop/s (48.00 GB/s)     2.000 GFlop/s per process (24.00 GB/s per process)
SpMV   =   5.000 GFlop/s (31.00 GB/s)     2.500 GFlop/s per process (15.50 GB/s per process)
MG     =   5.714 GFlop/s (39.71 GB/s)     2.857 GFlop/s per process (19.86 GB/s per process)
Total  =   5.200 GFlop/s (36.00 GB/s)     2.600 GFlop/s per process (18.00 GB/s per process)
Final  =   4.000 GFlop/s (27.70 GB/s)     2.000 GFlop/s per process (13.85 GB/s per process)
)");
}

TEST_F(Console, GivesAGpusRatesOneDecimal)
{
    result.kernels[KERNEL_DDOT] = {1, 310.2e9, 2481.6e9, 0, 0};
    write();
    EXPECT_TRUE(holds(console, "\nDDOT   =   310.2 GFlop/s (2481.6 GB/s)     155.1 GFlop/s per process "
                               "(1240.8 GB/s per process)\n"));
}

TEST_F(Console, SaysWhenARunIsOfficialOrEmulated)
{
    backend.name = "gpu";
    plan.rules = RULES_STRICT;
    result.shortfalls = 0;
    write();
    EXPECT_TRUE(holds(console, "Verdict: VALID and official, 4.00000 GFLOP/s on the gpu back end under the "
                               "strict rule set\nReport"));
    result.shortfalls = SHORTFALL_EMULATED;
    write();
    EXPECT_TRUE(holds(console, "VALID but not official, 4.00000 GFLOP/s on the emulated gpu back end"));
    EXPECT_TRUE(holds(console, "An official run needs a real device"));
}

TEST_F(Console, GivesTheSchedulesOneLineAndATinyShareOfTheMemoryItsDigit)
{
    for (level_result &level : result.levels)
        level.schedule = {
            "colours", 2, 1, {{0, {"colours", true}, 2e-3, false}, {4, {"flags", true}, 1e-3, false}}};
    result.levels[3].schedule.chosen = 0;
    result.data_fraction = 0.00049;
    write();
    EXPECT_TRUE(
        holds(console, "\nSmoother schedule: \"flags\" on levels 0-2, \"colours\" on level 3. The trials"));
    EXPECT_EQ(occurrences(console, "colours"), 1);
    EXPECT_TRUE(holds(console, "(this one fills 0.04%)"));
}

TEST_F(Console, KeepsAHostsNameAsText)
{
    for (rank_result &rank : ranks)
        snprintf(rank.info.host, sizeof rank.info.host, "n\x1b[2J\nx");
    infos[0] = ranks[0].info, infos[1] = ranks[1].info;
    run_diagnose(&run);
    write();
    findings_free(&run.record.findings);
    EXPECT_TRUE(holds(console, "  - Placement: 2 of the 4 GPUs on n?[2J?x are idle"));

    run.cut_short = ranks[0].info.host;
    result.valid = false;
    result.set_count = 1;
    result.shortfalls = SHORTFALL_COMPLETION;
    run_report *report = open();
    testing::internal::CaptureStdout();
    placement_print_map(stdout, &ranks[0].info, 1);
    placement_print_warnings(stdout, &ranks[0].info, 1);
    run_report_cut_short(report, &run);
    console += testing::internal::GetCapturedStdout();
    run_report_close(report);
    EXPECT_TRUE(holds(console, "rank 0   n?[2J?x  GPU 0"));
    EXPECT_TRUE(holds(console, "warning: 3 of the 4 GPUs on n?[2J?x"));
    EXPECT_TRUE(holds(console, "cut short after 1 set: n?[2J?x)\n"));
    EXPECT_TRUE(holds(report_text(), "is not official=n?[2J?x\n"));
    EXPECT_FALSE(holds(console, "\x1b"));
}

class Progress : public MadeUpRun
{
protected:
    // The log is read before it is closed, as after a kill.
    void observe(const std::vector<progress> &events)
    {
        run_report *report = open();
        observer watcher = run_report_observer(report);
        testing::internal::CaptureStdout();
        for (const progress &event : events)
            watcher.notify(watcher.context, &event);
        console = testing::internal::GetCapturedStdout();
        log = read_file(folder.only("hpcg*txt"));
        run_report_close(report);
    }

    std::string log;
};

TEST_F(Progress, OfAnOfficialRunIsShortOnTheConsoleAndWholeInTheLog)
{
    plan.runtime_seconds = 1860;
    std::vector<progress> events = {{PROGRESS_PHASE_BEGUN, PHASE_TIMED_SETS, 0, nullptr, 0, 0, 0}};
    for (int set = 0; set < 930; set++)
        events.push_back(
            {PROGRESS_SET, PHASE_TIMED_SETS, 2.0 * (set + 1), nullptr, set, 1.26595e-16, 612.34});
    observe(events);
    EXPECT_EQ(lines_of(console).size(), 32U);
    EXPECT_TRUE(holds(console, "Running the timed sets\n  2.0 s of 1860: set 0 done, 612.3 GFLOP/s so far\n"
                               "  62.0 s of 1860: set 30 done"));
    EXPECT_EQ(occurrences(log, "] Scaled Residual [1.26595e-16]\n"), 930);
    EXPECT_TRUE(holds(log, "\nCall [0] Scaled Residual ["));
    EXPECT_TRUE(holds(log, "\nCall [929] Scaled Residual ["));
}

TEST_F(Progress, ShowsLifeInLongPhasesAndOneLineForShortOnes)
{
    std::vector<progress> events = {{PROGRESS_PHASE_BEGUN, PHASE_REFERENCE, 0, nullptr, 0, 0, 0},
                                    {PROGRESS_STEP, PHASE_REFERENCE, 3, "checking", 0, 0, 0}};
    for (int i = 1; i <= 6; i++)
        events.push_back({PROGRESS_ITERATION, PHASE_REFERENCE, 3.0 + 4 * i, nullptr, i, 0.5 / i, 0});
    events.push_back({PROGRESS_PHASE_ENDED, PHASE_REFERENCE, 27.5, nullptr, 0, 0, 0});
    events.push_back({PROGRESS_PHASE_BEGUN, PHASE_SETUP, 0, nullptr, 0, 0, 0});
    events.push_back({PROGRESS_STEP, PHASE_SETUP, 0.1, "level 1", 0, 0, 0});
    events.push_back({PROGRESS_PHASE_ENDED, PHASE_SETUP, 0.25, nullptr, 0, 0, 0});
    observe(events);
    EXPECT_EQ(console, "Running the reference iterations\n"
                       "  3.0 s: checking\n"
                       "  15.0 s: iteration 3, scaled residual 0.166667\n"
                       "  27.0 s: iteration 6, scaled residual 0.0833333\n"
                       "  done in 27.50 s\n"
                       "Setting up the problem\n");
    EXPECT_EQ(occurrences(log, ": iteration "), 6);
    EXPECT_TRUE(ends_with(log, "Setting up the problem\n  0.1 s: level 1\n  done in 0.25 s\n"));
}

TEST_F(Progress, EndsInTheLogWithEveryCheck)
{
    write();
    std::string text = read_file(folder.only("hpcg*txt"));
    EXPECT_EQ(occurrences(text, " passed: "), CHECK_COUNT);
    EXPECT_TRUE(holds(text, "the largest entry of |A*1 - b| is 0 "));
    EXPECT_TRUE(holds(text, "Verdict: VALID"));
}

} // namespace
