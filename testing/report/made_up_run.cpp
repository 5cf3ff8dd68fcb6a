#include "report/made_up_run.hpp"

#include <cstdlib>
#include <sstream>

namespace
{

validation passed_validation()
{
    validation checks = {};
    for (outcome &each : checks.outcomes)
        each = OUTCOME_PASSED;
    checks.spectral_plain_iterations = 11;
    checks.spectral_preconditioned_iterations = 1;
    checks.spmv_departure = 2.5e-6;
    checks.mg_departure = 6e-7;
    checks.smoother_error = 3e-16;
    checks.cross_check_error = 4e-13;
    return checks;
}

void fill_convergence(result &made)
{
    made.tolerance = 2e-7;
    made.initial_residual = 800;
    made.reference_iterations = 50;
    made.counted_iterations = made.iterations = 52;
    for (int i = 0; i < made.reference_iterations; i++)
        made.reference_residuals[i] = 2e-7 * (50 - i);
    for (int i = 0; i < made.counted_iterations; i++)
        made.optimized_residuals[i] = 1.5e-7 * (52 - i);
    made.residual_mean = 1.5e-7;
}

void fill_work(result &made)
{
    made.setup_seconds = 12;
    made.optimize_seconds = 0.5;
    made.reference_seconds = 7;
    made.reference_step_seconds = 0.125;
    made.wait_seconds = 0.75;
    made.allreduce_min_seconds = 1.5e-7;
    made.allreduce_mean_seconds = 0.25;
    made.allreduce_max_seconds = 0.5;
    made.kernels[KERNEL_DDOT] = {0.5, 1e9, 8e9, 0, 6e9};
    made.kernels[KERNEL_WAXPBY] = {0.25, 1e9, 8e9, 4e9, 4e9};
    made.kernels[KERNEL_SPMV] = {2, 10e9, 60e9, 2e9, 36e9};
    made.kernels[KERNEL_MG] = {7, 40e9, 224e9, 54e9, 104e9};
    made.total = {10, 52e9, 300e9, 60e9, 150e9};
    made.levels[0] = {65536, 1678840, 28e6, 6, 90e9, {}};
    made.levels[1] = {8192, 198904, 4e6, 0.75, 12e9, {}};
    made.levels[2] = {1024, 22264, 7e5, 0.2, 1.5e9, {}};
    made.levels[3] = {128, 2200, 68e3, 0.05, 0.5e9, {}};
}

void fill_rating(result &made)
{
    made.credited_flops = 50e9;
    made.charged_seconds = 12.5;
    made.rating_gflops = 4;
    made.rating_2_4_gflops = 4.95;
    made.rated_gbs = 27.7;
    made.raw_gflops = 5.2;
    made.bytes_per_iteration = 1.5e9;
    made.bandwidth_gbs = 20;
    made.limit_gflops = 5;
    made.fraction_of_limit = 0.8;
    made.peak_bytes_per_rank = 17e6;
    made.memory_fraction = 0.24999;
    made.data_fraction = 0.19999;
}

rank_result made_up_rank(const rank_info &info, double compute_seconds)
{
    rank_result rank = {};
    rank.info = info;
    rank.compute_seconds = compute_seconds;
    rank.wait_seconds = 10 - compute_seconds;
    rank.rows = 32768;
    rank.surface_share = 0.1875;
    return rank;
}

} // namespace

MadeUpRun::MadeUpRun()
{
    setenv("TZ", "EAST-2", 1);
    tzset();
    backend.name = "cpu";
    plan.backend = &backend;
    plan.geometry = {0, {2, 1, 1}, {32, 32, 32}, 0, 0, 0, nullptr};
    plan.runtime_seconds = 9;
    plan.bytes_per_rank = 18e6;
    plan.threads = 3;

    static char program[] = "rochpcg", option[] = "--rt=9";
    static char *const arguments[] = {program, option};
    provenance = {"1.2.3", "abc123", "GNU 12",  "Some MPI 4", "none",
                  "plain", 2,        arguments, 1000000000,   nullptr};

    result.valid = true;
    result.shortfalls = SHORTFALL_RUNTIME | SHORTFALL_MEMORY;
    result.validation = passed_validation();
    result.set_count = 2;
    result.sets = sets;
    fill_convergence(result);
    fill_work(result);
    fill_rating(result);

    ranks[0] = made_up_rank({0, "node1", "Card", 0, "0000:c1:00.0", "0-2", 0, 3, 3, 4, "cpu", "", 0}, 9.25);
    ranks[1] = made_up_rank({1, "node2", "Card", 1, "0000:c2:00.0", "4-6", 1, 3, 1.5, 4, "cpu", "", 0}, 9.5);
    run.plan = &plan;
    run.record.provenance = &provenance;
    run.result = &result;
    run.record.rank_count = 2;
    run.ranks = ranks;
    infos[0] = ranks[0].info, infos[1] = ranks[1].info;
    run.record.ranks = infos;
}

void MadeUpRun::fail_check(check failed)
{
    result.validation.outcomes[failed] = OUTCOME_FAILED;
    result.valid = false;
    result.shortfalls |= SHORTFALL_VALIDITY;
}

void MadeUpRun::skip_validation()
{
    plan.has_tolerance = true;
    plan.tolerance = result.tolerance;
    for (check skipped : {CHECK_SPECTRAL, CHECK_SYMMETRY, CHECK_MATRIX, CHECK_SMOOTHER, CHECK_CROSS})
        result.validation.outcomes[skipped] = OUTCOME_SKIPPED;
    result.reference_iterations = 0;
    result.reference_step_seconds = 0;
    result.valid = false;
    result.shortfalls |= SHORTFALL_VALIDITY;
}

run_report *MadeUpRun::open(const char *json_path)
{
    return run_report_open(folder.path.c_str(), json_path, &plan, provenance.started, &why);
}

void MadeUpRun::write()
{
    run_report *report = open();
    ASSERT_NE(report, nullptr) << why.text;
    testing::internal::CaptureStdout();
    bool written = run_report_write(report, &run, &why);
    run_report_conclude(report, &run);
    console = testing::internal::GetCapturedStdout();
    run_report_close(report);
    ASSERT_TRUE(written) << why.text;
}

std::string MadeUpRun::report_text() const
{
    return read_file(folder.matches("HPCG*").at(folder.matches("HPCG*").size() - 1));
}

std::vector<std::string> lines_of(const std::string &text)
{
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);)
        lines.push_back(line);
    return lines;
}

testing::AssertionResult ends_with(const std::string &text, const std::string &end)
{
    bool found = text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
    return testing::AssertionResult(found) << "looked for\n" << end << "\nat the end of\n" << text;
}
