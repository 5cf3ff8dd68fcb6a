/* The plan and the benchmark's sections of the JSON result. */
#include "render/hpcg/writers.h"

#include "base/figures.h"
#include "probes/hpcg/diagnosis.h"
#include "render/hpcg/report.h"
#include "results/files.h"
#include "results/json_tree.h"

static void put_verdict(json_t *hpcg, const struct run *run)
{
    unsigned shortfalls = run->result->shortfalls;
    tree_put_boolean(hpcg, "valid", run->result->valid);
    tree_put_boolean(hpcg, "official", shortfalls == 0);
    if (run->cut_short)
        tree_put_text(hpcg, "cut_short", run->cut_short);
    json_t *names = tree_put_array(hpcg, "official_missing");
    json_t *texts = tree_put_array(hpcg, "official_missing_text");
    for (unsigned flag = 1; flag <= shortfalls; flag *= 2) {
        if (shortfalls & flag) {
            json_array_append_new(names, tree_text(shortfall_name(flag)));
            json_array_append_new(texts, tree_text(shortfall_describe(flag, run).text));
        }
    }
    tree_put_boolean(hpcg, "emulated", shortfalls & SHORTFALL_EMULATED);
}

static void put_rating(json_t *hpcg, const struct result *result)
{
    tree_put_real(hpcg, "rating_gflops", result->rating_gflops);
    tree_put_real(hpcg, "rating_2_4_gflops", result->rating_2_4_gflops);
    tree_put_real(hpcg, "raw_gflops", result->raw_gflops);
    tree_put_real(hpcg, "rated_gbs", result->rated_gbs);
    tree_put_real(hpcg, "flops", result->total.flops);
    tree_put_real(hpcg, "credited_flops", result->credited_flops);
    tree_put_real(hpcg, "bytes_per_iteration", result->bytes_per_iteration);
    tree_put_real(hpcg, "moved_gbs", work_moved_gbs(&result->total));
    tree_put_real(hpcg, "bandwidth_gbs", result->bandwidth_gbs);
    tree_put_real(hpcg, "limit_gflops", result->limit_gflops);
    tree_put_real(hpcg, "fraction_of_limit", result->fraction_of_limit);
}

static void put_times(json_t *hpcg, const struct result *result)
{
    if (result->started) {
        record_put_date(hpcg, "started", result->started);
        record_put_date(hpcg, "ended", result->ended);
    }
    tree_put_real(hpcg, "seconds", result->total.seconds);
    tree_put_real(hpcg, "charged_seconds", result->charged_seconds);
    tree_put_real(hpcg, "setup_seconds", result->setup_seconds);
    tree_put_real(hpcg, "optimize_seconds", result->optimize_seconds);
    tree_put_real(hpcg, "reference_seconds", result->reference_seconds);
    tree_put_real(hpcg, "reference_step_seconds", result->reference_step_seconds);
    tree_put_real(hpcg, "wait_seconds", result->wait_seconds);
    json_t *allreduce = tree_put_object(hpcg, "allreduce_seconds");
    tree_put_real(allreduce, "min", result->allreduce_min_seconds);
    tree_put_real(allreduce, "mean", result->allreduce_mean_seconds);
    tree_put_real(allreduce, "max", result->allreduce_max_seconds);
}

static void put_checks(json_t *checks, const struct result *result)
{
    const struct validation *validation = &result->validation;
    json_t *entries[CHECK_COUNT] = {NULL};
    for (int check = 0; check < CHECK_COUNT; check++) {
        json_t *entry = tree_put_object(checks, check_name(check));
        tree_put_text(entry, "outcome", outcome_name(validation->outcomes[check]));
        if (validation->outcomes[check] != OUTCOME_SKIPPED) {
            tree_put_text(entry, "text", check_describe(check, result).text);
            entries[check] = entry;
        }
    }
    /* jansson drops what is put into NULL, so a skipped check gets no figures. */
    tree_put_integer(entries[CHECK_SPECTRAL], "plain_iterations", validation->spectral_plain_iterations);
    tree_put_integer(entries[CHECK_SPECTRAL], "preconditioned_iterations",
                     validation->spectral_preconditioned_iterations);
    tree_put_real(entries[CHECK_SYMMETRY], "spmv_departure", validation->spmv_departure);
    tree_put_real(entries[CHECK_SYMMETRY], "mg_departure", validation->mg_departure);
    tree_put_integer(entries[CHECK_ITERATION_COUNT], "iterations", result->counted_iterations);
    tree_put_real(entries[CHECK_REPRODUCIBILITY], "mean", result->residual_mean);
    tree_put_real(entries[CHECK_REPRODUCIBILITY], "variance", result->residual_variance);
    tree_put_real(entries[CHECK_MATRIX], "error", validation->matrix_error);
    tree_put_real(entries[CHECK_SMOOTHER], "error", validation->smoother_error);
    tree_put_real(entries[CHECK_CROSS], "error", validation->cross_check_error);
    if (validation->outcomes[CHECK_SET_RESIDUAL] == OUTCOME_FAILED)
        tree_put_integer(entries[CHECK_SET_RESIDUAL], "first_bad_set", validation->first_bad_set);
}

static void put_kernels(json_t *kernels, const struct result *result)
{
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        const struct work *work = &result->kernels[kernel];
        json_t *entry = tree_append_object(kernels);
        tree_put_text(entry, "name", kernel_title(kernel));
        tree_put_real(entry, "seconds", work->seconds);
        tree_put_real(entry, "flops", work->flops);
        tree_put_real(entry, "gflops", work_gflops(work));
        tree_put_real(entry, "model_read_bytes", work->read_bytes);
        tree_put_real(entry, "model_written_bytes", work->written_bytes);
        tree_put_real(entry, "moved_bytes", work->moved_bytes);
        tree_put_real(entry, "moved_gbs", work_moved_gbs(work));
    }
}

static void put_schedule(json_t *level, const struct schedule_choice *choice)
{
    tree_put_text(level, "schedule", choice->trials[choice->chosen].offer.name);
    json_t *trials = tree_put_array(level, "schedule_trials");
    for (int index = 0; index < choice->count && choice->count > 1; index++) {
        json_t *entry = tree_append_object(trials);
        tree_put_text(entry, "name", choice->trials[index].offer.name);
        tree_put_real(entry, "seconds", choice->trials[index].seconds);
        tree_put_boolean(entry, "dropped", choice->trials[index].dropped);
    }
}

static void put_transport(json_t *hpcg, const struct transport_choice *choice)
{
    tree_put_text(hpcg, "transport", TRANSPORTS[choice->chosen].name);
    json_t *trials = choice->was_timed ? tree_put_array(hpcg, "transport_trials") : NULL;
    for (int kind = 0; kind < TRANSPORT_COUNT && trials; kind++) {
        json_t *entry = tree_append_object(trials);
        tree_put_text(entry, "name", TRANSPORTS[kind].name);
        tree_put_real(entry, "seconds", choice->seconds[kind]);
    }
}

static void put_levels(json_t *levels, const struct result *result)
{
    for (const struct level_result *level = result->levels; level < result->levels + LEVELS; level++) {
        json_t *entry = tree_append_object(levels);
        tree_put_integer(entry, "equations", level->equations);
        tree_put_integer(entry, "nonzeros", level->nonzeros);
        tree_put_real(entry, "memory_bytes", level->memory_bytes);
        tree_put_real(entry, "seconds", level->seconds);
        tree_put_real(entry, "moved_bytes", level->moved_bytes);
        if (level->schedule.count > 0)
            put_schedule(entry, &level->schedule);
    }
}

static void put_convergence(json_t *hpcg, const struct result *result)
{
    tree_put_real(hpcg, "tolerance", result->tolerance);
    tree_put_real(hpcg, "initial_residual", result->initial_residual);
    tree_put_reals(hpcg, "reference_residuals", result->reference_residuals, result->reference_iterations);
    tree_put_reals(hpcg, "optimized_residuals", result->optimized_residuals, result->counted_iterations);
}

static void put_sets(json_t *hpcg, const struct result *result)
{
    double flops_per_set = share_of(result->credited_flops, result->set_count);
    double charge_seconds = share_of(result->charged_seconds - result->total.seconds, result->set_count);
    json_t *seconds = tree_put_array(hpcg, "set_seconds");
    json_t *ratings = tree_put_array(hpcg, "set_ratings_gflops");
    json_t *residuals = tree_put_array(hpcg, "set_residuals");
    for (int i = 0; i < result->set_count; i++) {
        const struct timed_set *set = &result->sets[i];
        json_array_append_new(seconds, tree_real(set->seconds));
        json_array_append_new(ratings,
                              tree_real(giga_per_second(flops_per_set, set->seconds + charge_seconds)));
        json_array_append_new(residuals, tree_real(set->scaled_residual));
    }
}

static void put_gap(json_t *shares, const struct run *run)
{
    static const char *const names[LOSS_COUNT] = {[LOSS_KERNELS] = "kernels",
                                                  [LOSS_TRAFFIC] = "traffic",
                                                  [LOSS_COMMUNICATION] = "communication",
                                                  [LOSS_IMBALANCE] = "imbalance",
                                                  [LOSS_ITERATIONS] = "iterations",
                                                  [LOSS_SETUP] = "setup"};
    for (int loss = 0; loss < LOSS_COUNT; loss++)
        tree_put_real(shares, names[loss], run->gap.shares[loss]);
}

void energy_put_json(json_t *section, const struct run *run)
{
    struct message text = energy_describe(run);
    if (run->energy.watts > 0) {
        tree_put_real(section, "energy_joules", run->energy.joules);
        tree_put_real(section, "mean_watts", run->energy.watts);
        tree_put_real(section, "gflops_per_watt", run->energy.gflops_per_watt);
    }
    if (text.text[0])
        tree_put_text(section, run->energy.watts > 0 ? "energy_covers" : "energy_missing", text.text);
}

static void put_mix(json_t *hpcg, const struct run *run)
{
    struct mix mix = mix_of(run->ranks, run->record.rank_count);
    if (mix.count < 2)
        return;
    json_t *list = tree_put_array(hpcg, "backends");
    for (const struct backend_part *part = mix.parts; part < mix.parts + mix.count; part++) {
        json_t *entry = tree_append_object(list);
        tree_put_text(entry, "name", part->name);
        tree_put_integer(entry, "ranks", part->ranks);
        tree_put_integer(entry, "rows", part->rows);
        tree_put_real(entry, "gflops",
                      run->result->rating_gflops *
                          share_of((double)part->rows, (double)run->result->levels[0].equations));
        tree_put_real(entry, "compute_seconds", part->compute_seconds);
    }
}

static void hpcg_json_fill(json_t *hpcg, const struct run *run)
{
    const struct result *result = run->result;
    tree_put_integer(hpcg, "equations", result->levels[0].equations);
    tree_put_integer(hpcg, "nonzeros", result->levels[0].nonzeros);
    put_verdict(hpcg, run);
    put_rating(hpcg, result);
    if (!run->cut_short)
        put_gap(tree_put_object(hpcg, "gap_to_limit"), run);
    tree_put_integer(hpcg, "iterations", result->iterations);
    tree_put_integer(hpcg, "sets", result->set_count);
    put_times(hpcg, result);
    energy_put_json(hpcg, run);
    put_mix(hpcg, run);
    tree_put_real(hpcg, "peak_bytes_per_rank", result->peak_bytes_per_rank);
    tree_put_real(hpcg, "memory_fraction", result->memory_fraction);
    tree_put_real(hpcg, "data_fraction", result->data_fraction);
    put_checks(tree_put_object(hpcg, "checks"), result);
    put_kernels(tree_put_array(hpcg, "kernels"), result);
    put_levels(tree_put_array(hpcg, "levels"), result);
    if (run->record.rank_count > 1)
        put_transport(hpcg, &result->transport);
    put_convergence(hpcg, result);
    put_sets(hpcg, result);
}

static void put_sides(json_t *object, const char *key, json_int_t x, json_int_t y, json_int_t z)
{
    json_object_set_new(object, key, json_pack("[III]", x, y, z));
}

static void fill_plan(json_t *section, const struct run *run)
{
    const struct plan *plan = run->plan;
    const struct geometry *geometry = &plan->geometry;
    struct box box = geometry_box(geometry);
    tree_put_text(section, "backend", backends_name(run).text);
    tree_put_text(section, "rules", rules_name(plan->rules));
    put_sides(section, "local", box.nx, box.ny, box.nz);
    put_sides(section, "grid", geometry->grid[0], geometry->grid[1], geometry->grid[2]);
    put_sides(section, "global", box.global_nx, box.global_ny, box.global_nz);
    if (geometry->pz > 0) {
        tree_put_integer(section, "pz", geometry->pz);
        tree_put_integer(section, "zl", geometry->zl);
        tree_put_integer(section, "zu", geometry->zu);
    }
    tree_put_real(section, "runtime", plan->runtime_seconds);
    if (plan->has_tolerance)
        tree_put_real(section, "tolerance", plan->tolerance);
    if (plan->solo)
        tree_put_boolean(section, "solo", true);
    if (plan->transport_note && *plan->transport_note)
        tree_put_text(section, "transport_note", plan->transport_note);
    tree_put_boolean(section, "verify_on_host", plan->verify_on_host);
    tree_put_integer(section, "threads", plan->threads);
    tree_put_real(section, "bytes_per_rank", plan->bytes_per_rank);
    tree_put_real(section, "memory_bytes", plan->memory_bytes);
}

json_t *run_json(const struct run *run)
{
    json_t *sections = json_object();
    fill_plan(tree_put_object(sections, "plan"), run);
    if (run->result)
        hpcg_json_fill(tree_put_object(sections, "hpcg"), run);
    json_t *root = record_json(&run->record, sections);
    if (run->result)
        table_store(&(struct table){&rank_time_schema, run->record.rank_count, (void *)run->ranks}, root);
    if (run->ranks && run->record.ranks)
        table_store(&(struct table){&rank_telemetry_schema, run->record.rank_count, (void *)run->ranks},
                    root);
    return root;
}

bool run_write_json(const struct run *run, const char *path, struct message *why)
{
    json_t *root = run_json(run);
    bool written = tree_write(root, path, why);
    json_decref(root);
    return written;
}
