// Signals, stalls and failing calls. The program brings each on itself at a known point: see mishaps.c and
// failing_calls.c. A job that hangs ends with timeout's exit code, which no test expects.
#include "support/program.hpp"
#include "support/text.hpp"

#include <csignal>
#include <functional>
#include <future>

namespace
{

const std::string program = " " TEST_BIN "/rochpcg-unlucky ";
const std::string one_set = "16 16 16 --backend=cpu ", endless = one_set + "--rt=1000 ";

struct Job {
    Job(int ranks, const std::string &settings, const std::string &arguments)
        : outcome(folder.run("OMP_NUM_THREADS=1 " + settings + " timeout -k 5 120 " + launcher(ranks) +
                             program + arguments))
    {
    }

    const Folder folder;
    const Outcome outcome;
};

constexpr int planted_fault = -1;

std::string mishap(const std::string &point, int rank, int signal)
{
    return "TEST_MISHAP='" + point + " " + std::to_string(rank) + " " + std::to_string(signal) + "'";
}

// The jobs mostly sleep.
void at_once(const std::vector<std::function<void()>> &checks)
{
    std::vector<std::future<void>> running;
    running.reserve(checks.size());
    for (const auto &check : checks)
        running.push_back(std::async(std::launch::async, check));
    for (std::future<void> &check : running)
        check.get();
}

void expect_cut_short(const Job &job, int exit_code, int sets, const std::string &cause)
{
    SCOPED_TRACE(cause + "\n" + job.outcome.err);
    EXPECT_EQ(job.outcome.exit_code, exit_code);
    const std::string report = read_file(job.folder.only("HPCG*")),
                      log = read_file(job.folder.only("hpcg*txt"));
    EXPECT_HOLDS(report, "This run was cut short and is not official=" + cause);
    EXPECT_LT(occurrences(report, "PASSED"), 4);
    EXPECT_EQ(occurrences(log, "Call ["), sets);
    EXPECT_HOLDS(job.outcome.out, "Verdict: cut short and not official");
    EXPECT_LACKS(job.outcome.out, "Final");
    EXPECT_LACKS(report + log + job.outcome.out, "VALID");

    const Json hpcg = job.folder.result()["hpcg"];
    EXPECT_HOLDS(hpcg["cut_short"].text(), cause);
    EXPECT_FALSE(hpcg["valid"].boolean());
    EXPECT_FALSE(hpcg["official"].boolean());
    EXPECT_EQ(hpcg["set_seconds"].numbers().size(), size_t(sets));
    double kernel_seconds = 0;
    for (const Json &kernel : hpcg["kernels"].items())
        kernel_seconds += kernel["seconds"].number();
    EXPECT_EQ(kernel_seconds > 0, sets > 0);
}

void expect_stop(int ranks, const std::string &point, int rank, int signal, int sets)
{
    expect_cut_short(Job(ranks, mishap(point, rank, signal), endless), 128 + signal, sets,
                     "stopped by signal " + std::to_string(signal));
}

TEST(Signal, LeavesTheFinishedSetsThoughTheSolverNeverReturns)
{
    at_once(
        {[] { expect_stop(1, "between", 0, SIGINT, 2); }, [] { expect_stop(1, "setup", 0, SIGTERM, 0); }});
}

// UCX, where MPI has it, would take SIGHUP for a request to debug.
TEST(Signal, OfAnyKindThatWouldKillLeavesTheFinishedSets)
{
    std::vector<std::function<void()>> checks;
    for (int signal : {SIGHUP, SIGUSR2, SIGXCPU, SIGRTMIN + 2})
        checks.emplace_back([=] {
            expect_cut_short(Job(1, "UCX_DEBUG_SIGNO=0 " + mishap("setup", 0, signal), endless), 128 + signal,
                             0, "stopped by signal " + std::to_string(signal));
        });
    at_once(checks);
}

TEST(Signal, ThatNohupIgnoresDoesNotStopTheRun)
{
    const Folder folder;
    // Only SIGUSR1 ends this run, and it is sent once two more sets have ended after SIGHUP.
    Outcome outcome =
        folder.run("trap '' HUP; OMP_NUM_THREADS=1 UCX_DEBUG_SIGNO=0" + program + endless + R"sh(&
        sets() { cat hpcg*txt | grep -c '^Call'; }
        await_sets() { while kill -0 $! && ! ls HPCG* && [ $(sets) -lt $1 ]; do sleep 0.01; done; }
        await_sets 1; kill -HUP $! && await_sets $(($(sets) + 2)) && kill -USR1 $!; wait $!)sh");
    EXPECT_EQ(outcome.exit_code, 128 + SIGUSR1) << outcome.out;
    EXPECT_GE(folder.result()["hpcg"]["sets"].number(), 3);
}

TEST(Signal, LeavesNoResultThatPassesAComparison)
{
    const Job job(1, mishap("between", 0, SIGUSR1), endless + "--tol=1e-3 --json=cut.json");
    Outcome outcome = job.folder.run(program + "compare cut.json cut.json");
    EXPECT_NE(outcome.exit_code, 0);
    EXPECT_HOLDS(outcome.out + outcome.err, "the new run was cut short");
}

TEST(Sets, OneThatIsNanOrMoreThanTenTimesAboveTheToleranceIsInvalidAndNamed)
{
    for (const std::string drift : {"10.1", "nan"}) {
        const Job above(1, "TEST_DRIFT=" + drift, one_set + "--rt=3");
        EXPECT_EQ(above.outcome.exit_code, 1) << drift;
        EXPECT_HOLDS(above.outcome.out, "Verdict: INVALID");
        EXPECT_HOLDS(above.outcome.out, "set_residual failed: set 1 ends at");
    }
    const Job below(1, "TEST_DRIFT=9.9", one_set + "--rt=3");
    EXPECT_EQ(below.outcome.exit_code, 0);
    EXPECT_HOLDS(below.outcome.out, "The residual differs in 1 of 3 sets: set 1");
}

TEST(Disk, ThatFillsAtTheEndSendsTheReportToStandardOutput)
{
    const Job job(can_launch(2) ? 2 : 1, "TEST_FULL_DISK=1", one_set);
    EXPECT_EQ(job.outcome.exit_code, 3);
    EXPECT_HOLDS(job.outcome.err, "No space left on device");
    EXPECT_HOLDS(job.outcome.out, "HPCG result is VALID with a GFLOP/s rating of");
    for (const char *pattern : {"HPCG*", "rochpcg_*", ".rochpcg*"})
        EXPECT_TRUE(job.folder.matches(pattern).empty()) << pattern;
}

TEST(Writing, ThatIsCutOffLeavesNoDraft)
{
    const Job faulted(1, mishap("report", 0, planted_fault), one_set);
    EXPECT_EQ(faulted.outcome.exit_code, 3);
    EXPECT_HOLDS(faulted.outcome.err, "a planted fault");
    EXPECT_EQ(faulted.folder.run("ls -A | grep -v '^hpcg.*txt$'").out, "");

    const Job stopped(
        1, "ROCHPCG_ENABLE_PROFILING=1 ROCHPCG_EXPERIMENT_DIRECTORY=e " + mishap("profile", 0, SIGTERM),
        one_set);
    EXPECT_EQ(stopped.outcome.exit_code, 128 + SIGTERM);
    EXPECT_EQ(stopped.folder.run("ls -A e").out, "settings.txt\n");
}

// TEST_CALL_PATHS sets how many call paths are tried, evenly spread and with the last among them.
void fail_calls_in_turn(const std::string &start, const std::string &arguments, int default_samples)
{
    auto fail_at = [&](int path) {
        const Folder folder;
        Outcome outcome = folder.run("OMP_NUM_THREADS=1 timeout -k 5 120 " + start +
                                     "env TEST_FAILING_PATH=" + std::to_string(path) + program + arguments);
        // A launcher may kill rank 0 outright while it writes.
        EXPECT_TRUE(!start.empty() || folder.matches(".rochpcg*").empty()) << path;
        return outcome;
    };
    const Outcome sound = fail_at(0);
    ASSERT_EQ(sound.exit_code, 0) << sound.err;
    const char *wanted = std::getenv("TEST_CALL_PATHS");
    const int paths = occurrences(sound.err, "new path");
    const int samples = std::min(paths, wanted ? std::stoi(wanted) : default_samples);
    ASSERT_GT(paths, 20);
    int reached = 0;
    for (int sample = 1; sample <= samples; sample++) {
        const int path = sample * paths / samples;
        const Outcome outcome = fail_at(path);
        SCOPED_TRACE("path " + std::to_string(path) + " of " + std::to_string(paths) + "\n" + outcome.err);
        // Tuning and the order of messages change the count a little from run to run.
        if (outcome.exit_code == 0 && occurrences(outcome.err, "failing path") == 0)
            continue;
        reached++;
        EXPECT_EQ(outcome.exit_code, 3);
        EXPECT_GT(occurrences(outcome.err, " memory") + occurrences(outcome.err, "the GPU reported"), 0);
    }
    EXPECT_GT(reached, samples / 2);
}

TEST(FailingCall, OnTheCpuGivesAMessage)
{
    fail_calls_in_turn("", one_set, 4);
}

#ifdef MPIEXEC

TEST(FailingCall, OnOneOfTwoGpusGivesAMessageAndEndsBoth)
{
    const std::string arguments = "16 16 16 --backend=gpu --dev=0,0 --tol=1 --no-net ";
    fail_calls_in_turn(launch_pair(program + arguments, ""), arguments, 3);
}

void expect_stop_from_another_node()
{
    const Job job(2, "TEST_OWN_NODES=1 " + mishap("allreduce", 1, SIGUSR1), endless);
    EXPECT_EQ(job.outcome.exit_code, 128 + SIGUSR1) << job.outcome.err;
    EXPECT_EQ(occurrences(read_file(job.folder.only("hpcg*txt")), "Call ["), 2);
}

TEST(Signal, ToOneRankOrAllStopsTheJob)
{
    at_once({expect_stop_from_another_node, [] { expect_stop(2, "halo", 0, SIGTERM, 2); },
             [] { expect_stop(2, "allreduce", 1, SIGUSR1, 2); },
             [] { expect_stop(2, "allreduce", -1, SIGINT, 2); }});
}

TEST(Signal, DuringNetworkMeasurementsKeepsWhatWasFinished)
{
    at_once({[] {
                 const Job job(2, mishap("sizes", 1, SIGTERM), one_set);
                 EXPECT_EQ(job.outcome.exit_code, 128 + SIGTERM);
                 EXPECT_HOLDS(read_file(job.folder.only("HPCG*")), "HPCG result is VALID");
                 EXPECT_TRUE(job.folder.result()["hpcg"]["valid"].boolean());
                 EXPECT_HOLDS(job.outcome.out, "The link sweep did not finish: stopped by signal 15");
             },
             [] {
                 const Job job(2, mishap("sizes", 1, SIGINT),
                               "net p2p sweep --max-samples=2 --min-samples=2 --bytes=1K");
                 EXPECT_EQ(job.outcome.exit_code, 128 + SIGINT);
                 EXPECT_EQ(job.folder.result()["latency"].items().size(), 2U);
             }});
}

TEST(Signal, ThatKillsARankLeavesTheSetsInTheLog)
{
    for (int rank : {0, 1}) {
        const Job job(2, mishap("allreduce", rank, SIGKILL), endless);
        EXPECT_NE(job.outcome.exit_code, 0);
        EXPECT_NE(job.outcome.exit_code, 124);
        EXPECT_EQ(occurrences(read_file(job.folder.only("hpcg*txt")), "Call ["), 2);
    }
}

void expect_stall(const std::string &settings, bool has_report, const std::vector<std::string> &parts)
{
    const Job job(2, settings, endless + "--stall-limit=2");
    const std::string cause = "no progress for 2 s (--stall-limit) in phase timed_sets";
    EXPECT_EQ(job.outcome.exit_code, 3);
    EXPECT_HOLDS(job.outcome.err, cause);
    if (has_report)
        expect_cut_short(job, 3, 2, cause);
    const std::string host = job.folder.run("uname -n | cut -d. -f1 | tr -d '\\n'").out;
    for (std::string part : parts) {
        if (size_t at = part.find("HOST"); at != std::string::npos)
            part.replace(at, 4, host);
        EXPECT_HOLDS(job.outcome.err, part);
    }
}

void expect_to_outlast_a_suspension()
{
    const Job job(2, "TEST_DRIFT=1 " + mishap("between", -1, SIGCONT),
                  one_set + "--rt=3 --stall-limit=2 --no-net");
    EXPECT_EQ(job.outcome.exit_code, 0) << job.outcome.err;
    EXPECT_EQ(job.folder.result()["hpcg"]["sets"].number(), 3);
}

void expect_to_outlast_a_stuck_abort()
{
    const Job job(1, "TEST_STUCK_ABORT=1 " + mishap("setup", 0, planted_fault), one_set);
    EXPECT_EQ(job.outcome.exit_code, 3);
    EXPECT_HOLDS(job.outcome.err, "a planted fault");
}

// The launcher's count is false, which is found out only once MPI has started.
void expect_time_for_a_large_launch()
{
    const Job job(1, "TEST_SLOW_START=11 SLURM_STEP_NUM_TASKS=10000", one_set + "--stall-limit=2");
    EXPECT_EQ(job.outcome.exit_code, 2);
    EXPECT_HOLDS(job.outcome.err, "the launcher started 10000 tasks");
}

void expect_an_idle_rank_to_wait_without_shared_memory()
{
    const Job job(2, "TEST_OWN_NODES=1",
                  "study --backend=cpu --sizes=16 --rank-counts=1 --rt=24 --stall-limit=2");
    EXPECT_EQ(job.outcome.exit_code, 0) << job.outcome.err;
}

TEST(Stall, NamesThePhaseAndTheAwaitedRankAndIsNoSuspension)
{
    at_once({
        expect_to_outlast_a_suspension,
        expect_to_outlast_a_stuck_abort,
        expect_time_for_a_large_launch,
        expect_an_idle_rank_to_wait_without_shared_memory,
        [] {
            expect_stall(mishap("allreduce", 1, SIGSTOP), true,
                         {"an allreduce; rank 1 on HOST", "does not run"});
        },
        [] {
            expect_stall(mishap("halo", 0, SIGSTOP), false,
                         {"a halo exchange; rank 0 on HOST", "does not run"});
        },
        [] {
            expect_stall(mishap("halo", 1, 0), true, {"; rank 1 on HOST", "is stuck outside MPI"});
        },
        [] {
            expect_stall("TEST_OWN_NODES=1 " + mishap("allreduce", 1, 0), true,
                         {"a rank on another node", "timed_sets; rank 1 on HOST"});
        },
    });
}

#endif

} // namespace
