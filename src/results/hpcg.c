#include "results/hpcg.h"

#include "base/figures.h"

double result_data_bytes(const struct result *result)
{
    double bytes = 0;
    for (int depth = 0; depth < LEVELS; depth++)
        bytes += result->levels[depth].memory_bytes;
    return bytes;
}

double work_gflops(const struct work *work)
{
    return giga_per_second(work->flops, work->seconds);
}

double work_model_gbs(const struct work *work)
{
    return giga_per_second(work->read_bytes + work->written_bytes, work->seconds);
}

double work_moved_gbs(const struct work *work)
{
    return giga_per_second(work->moved_bytes, work->seconds);
}

const char *kernel_title(enum kernel kernel)
{
    static const char *const titles[KERNEL_COUNT] = {
        [KERNEL_DDOT] = "DDOT", [KERNEL_WAXPBY] = "WAXPBY", [KERNEL_SPMV] = "SpMV", [KERNEL_MG] = "MG"};
    return titles[kernel];
}

const char *check_name(enum check check)
{
    static const char *const names[CHECK_COUNT] = {
        [CHECK_SPECTRAL] = "spectral",
        [CHECK_SYMMETRY] = "symmetry",
        [CHECK_ITERATION_COUNT] = "iteration_count",
        [CHECK_REPRODUCIBILITY] = "reproducibility",
        [CHECK_MATRIX] = "matrix",
        [CHECK_SMOOTHER] = "smoother",
        [CHECK_CROSS] = "cross_check",
        [CHECK_SET_RESIDUAL] = "set_residual",
    };
    return names[check];
}

static const char *const outcome_names[] = {
    [OUTCOME_SKIPPED] = "skipped", [OUTCOME_PASSED] = "passed", [OUTCOME_FAILED] = "failed", NULL};

const char *outcome_name(enum outcome outcome)
{
    return outcome_names[outcome];
}

static const struct column plan_columns[] = {
    {COLUMN(struct plan_row, backend), "backend", "back end", .is_condition = true},
    {COLUMN(struct plan_row, rules), "rules", "rules", .is_condition = true},
    {COLUMN(struct plan_row, local), "local", "size", .is_condition = true},
    {COLUMN(struct plan_row, grid), "grid", "grid", .is_condition = true},
    {COLUMN(struct plan_row, global), "global"},
    {COLUMN(struct plan_row, pz), "pz", .is_condition = true, .presence = PRESENT_IF_NONZERO},
    {COLUMN(struct plan_row, zl), "zl", .is_condition = true, .presence = PRESENT_IF_NONZERO},
    {COLUMN(struct plan_row, zu), "zu", .is_condition = true, .presence = PRESENT_IF_NONZERO},
    {COLUMN(struct plan_row, halo_share), "halo_share_between_nodes"},
    {COLUMN(struct plan_row, idle_ranks), "idle_ranks", .presence = PRESENT_IF_NONZERO},
    {COLUMN(struct plan_row, runtime), "runtime"},
    {COLUMN(struct plan_row, tolerance), "tolerance", .presence = PRESENT_IF_KNOWN},
    {COLUMN(struct plan_row, solo), "solo", .presence = PRESENT_IF_NONZERO},
    {COLUMN(struct plan_row, transport_note), "transport_note", .presence = PRESENT_IF_KNOWN},
    {COLUMN(struct plan_row, verify_on_host), "verify_on_host"},
    {COLUMN(struct plan_row, threads), "threads"},
    {COLUMN(struct plan_row, bytes_per_rank), "bytes_per_rank"},
    {COLUMN(struct plan_row, memory_bytes), "memory_bytes"},
};
const struct schema plan_schema = {SCHEMA(struct plan_row, plan_columns), "plan", .is_single = true};

#define RUN(member) COLUMN(struct hpcg_row, result.member)
#define LOSS(loss, name)                                                                                     \
    COLUMN(struct hpcg_row, gap.shares[loss]), "gap_to_limit." name, .presence = PRESENT_IF_KNOWN
#define OUTCOME(check, name)                                                                                 \
    RUN(validation.outcomes[check]), "checks." name ".outcome", .words = outcome_names

static const struct column hpcg_columns[] = {
    {RUN(levels[0].equations), "equations"},
    {RUN(levels[0].nonzeros), "nonzeros"},
    {RUN(valid), "valid"},
    {COLUMN(struct hpcg_row, official), "official"},
    {COLUMN(struct hpcg_row, emulated), "emulated"},
    {COLUMN(struct hpcg_row, cut_short), "cut_short", .presence = PRESENT_IF_KNOWN},
    {RUN(rating_gflops), "rating_gflops", "rating", "GFLOP/s", MORE_IS_BETTER, .digits = 4},
    {RUN(rating_2_4_gflops), "rating_2_4_gflops"},
    {RUN(raw_gflops), "raw_gflops"},
    {RUN(rated_gbs), "rated_gbs"},
    {RUN(total.flops), "flops"},
    {RUN(credited_flops), "credited_flops"},
    {RUN(bytes_per_iteration), "bytes_per_iteration"},
    {RUN(bandwidth_gbs), "bandwidth_gbs"},
    {RUN(limit_gflops), "limit_gflops"},
    {RUN(fraction_of_limit), "fraction_of_limit"},
    {LOSS(LOSS_TRAFFIC, "traffic")},
    {LOSS(LOSS_KERNELS, "kernels")},
    {LOSS(LOSS_IMBALANCE, "imbalance")},
    {LOSS(LOSS_COMMUNICATION, "communication")},
    {LOSS(LOSS_ITERATIONS, "iterations")},
    {LOSS(LOSS_SETUP, "setup")},
    {COLUMN(struct hpcg_row, gap.too_small), "too_small_share", .presence = PRESENT_IF_NONZERO},
    {RUN(iterations), "iterations"},
    {RUN(set_count), "sets"},
    {RUN(total.seconds), "seconds"},
    {RUN(charged_seconds), "charged_seconds"},
    {RUN(setup_seconds), "setup_seconds"},
    {RUN(optimize_seconds), "optimize_seconds"},
    {RUN(reference_seconds), "reference_seconds"},
    {RUN(reference_step_seconds), "reference_step_seconds"},
    {RUN(wait_seconds), "wait_seconds"},
    {RUN(allreduce_min_seconds), "allreduce_seconds.min"},
    {RUN(allreduce_mean_seconds), "allreduce_seconds.mean"},
    {RUN(allreduce_max_seconds), "allreduce_seconds.max"},
    {RUN(peak_bytes_per_rank), "peak_bytes_per_rank"},
    {RUN(memory_fraction), "memory_fraction"},
    {RUN(data_fraction), "data_fraction"},
    {RUN(tolerance), "tolerance"},
    {RUN(initial_residual), "initial_residual"},
    {OUTCOME(CHECK_SPECTRAL, "spectral")},
    {RUN(validation.spectral_plain_iterations), "checks.spectral.plain_iterations"},
    {RUN(validation.spectral_preconditioned_iterations), "checks.spectral.preconditioned_iterations"},
    {OUTCOME(CHECK_SYMMETRY, "symmetry")},
    {RUN(validation.spmv_departure), "checks.symmetry.spmv_departure"},
    {RUN(validation.mg_departure), "checks.symmetry.mg_departure"},
    {OUTCOME(CHECK_ITERATION_COUNT, "iteration_count")},
    {RUN(counted_iterations), "checks.iteration_count.iterations"},
    {OUTCOME(CHECK_REPRODUCIBILITY, "reproducibility")},
    {RUN(residual_mean), "checks.reproducibility.mean"},
    {RUN(residual_variance), "checks.reproducibility.variance"},
    {OUTCOME(CHECK_MATRIX, "matrix")},
    {RUN(validation.matrix_error), "checks.matrix.error"},
    {OUTCOME(CHECK_SMOOTHER, "smoother")},
    {RUN(validation.smoother_error), "checks.smoother.error"},
    {OUTCOME(CHECK_CROSS, "cross_check")},
    {RUN(validation.cross_check_error), "checks.cross_check.error"},
    {OUTCOME(CHECK_SET_RESIDUAL, "set_residual")},
};
const struct schema hpcg_schema = {SCHEMA(struct hpcg_row, hpcg_columns), "hpcg", .is_single = true};

static const struct column kernel_columns[] = {
    {COLUMN(struct work, seconds), "seconds"},
    {COLUMN(struct work, flops), "flops"},
    {COLUMN(struct work, read_bytes), "model_read_bytes"},
    {COLUMN(struct work, written_bytes), "model_written_bytes"},
    {COLUMN(struct work, moved_bytes), "moved_bytes"},
};
const struct schema kernel_schema = {SCHEMA(struct work, kernel_columns), "hpcg.kernels"};

static const struct column level_columns[] = {
    {COLUMN(struct level_result, equations), "equations"},
    {COLUMN(struct level_result, nonzeros), "nonzeros"},
    {COLUMN(struct level_result, memory_bytes), "memory_bytes"},
    {COLUMN(struct level_result, seconds), "seconds"},
    {COLUMN(struct level_result, moved_bytes), "moved_bytes"},
    {COLUMN(struct level_result, schedule.order), "order", .presence = PRESENT_IF_KNOWN},
};
const struct schema level_schema = {SCHEMA(struct level_result, level_columns), "hpcg.levels"};

bool plan_load(const json_t *root, struct plan_row *plan)
{
    return rows_load(&plan_schema, root, plan, 1) > 0;
}

bool hpcg_load(const json_t *root, struct hpcg_row *run)
{
    if (rows_load(&hpcg_schema, root, run, 1) == 0)
        return false;
    struct result *result = &run->result;
    rows_load(&kernel_schema, root, result->kernels, KERNEL_COUNT);
    rows_load(&level_schema, root, result->levels, LEVELS);
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        result->total.moved_bytes += result->kernels[kernel].moved_bytes;
    return true;
}

void hpcg_store(const struct hpcg_row *run, json_t *root)
{
    rows_store(&hpcg_schema, run, 1, root);
    rows_store(&kernel_schema, run->result.kernels, KERNEL_COUNT, root);
    rows_store(&level_schema, run->result.levels, LEVELS, root);
}
