/* The plan and the benchmark's sections of the JSON result: their tables, and what is derived or in words. */
#include "render/hpcg/writers.h"

#include "base/figures.h"
#include "probes/hpcg/diagnosis.h"
#include "render/hpcg/report.h"
#include "results/files.h"
#include "results/json_tree.h"

#include <math.h>

static void put_shortfalls(json_t *hpcg, const struct run *run)
{
    json_t *names = tree_put_array(hpcg, "official_missing");
    json_t *texts = tree_put_array(hpcg, "official_missing_text");
    for (unsigned flag = 1; flag <= run->result->shortfalls; flag *= 2) {
        if (run->result->shortfalls & flag) {
            json_array_append_new(names, tree_text(shortfall_name(flag)));
            json_array_append_new(texts, tree_text(shortfall_describe(flag, run).text));
        }
    }
}

/* A skipped check has no figures. */
static void describe_checks(json_t *checks, const struct result *result)
{
    const struct validation *validation = &result->validation;
    for (int check = 0; check < CHECK_COUNT; check++) {
        if (validation->outcomes[check] == OUTCOME_SKIPPED)
            json_object_set_new(checks, check_name(check),
                                json_pack("{ss}", "outcome", outcome_name(OUTCOME_SKIPPED)));
        else
            tree_put_text(json_object_get(checks, check_name(check)), "text",
                          check_describe(check, result).text);
    }
    if (validation->outcomes[CHECK_SET_RESIDUAL] == OUTCOME_FAILED)
        tree_put_integer(json_object_get(checks, check_name(CHECK_SET_RESIDUAL)), "first_bad_set",
                         validation->first_bad_set);
}

static void name_kernel(json_t *kernels, enum kernel kernel, const struct work *work)
{
    json_t *row = json_pack("{ss so so}", "name", kernel_title(kernel), "gflops",
                            tree_real(work_gflops(work)), "moved_gbs", tree_real(work_moved_gbs(work)));
    json_object_update(row, json_array_get(kernels, kernel));
    json_array_set_new(kernels, kernel, row);
}

static void put_schedule(json_t *level, const struct schedule_choice *choice)
{
    if (choice->count == 0)
        return;
    tree_put_text(level, "schedule", choice->trials[choice->chosen].offer.name);
    json_t *trials = tree_put_array(level, "schedule_trials");
    for (int index = 0; index < choice->count && choice->count > 1; index++) {
        const struct schedule_trial *trial = &choice->trials[index];
        json_array_append_new(trials, json_pack("{ss so sb}", "name", trial->offer.name, "seconds",
                                                tree_real(trial->seconds), "dropped", trial->dropped));
    }
}

static void put_transport(json_t *hpcg, const struct transport_choice *choice)
{
    tree_put_text(hpcg, "transport", TRANSPORTS[choice->chosen].name);
    json_t *trials = choice->was_timed ? tree_put_array(hpcg, "transport_trials") : NULL;
    for (int kind = 0; kind < TRANSPORT_COUNT && trials; kind++)
        json_array_append_new(trials, json_pack("{ss so}", "name", TRANSPORTS[kind].name, "seconds",
                                                tree_real(choice->seconds[kind])));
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
    json_t *list = mix.count > 1 ? tree_put_array(hpcg, "backends") : NULL;
    for (const struct backend_part *part = mix.parts; list && part < mix.parts + mix.count; part++) {
        double share = share_of((double)part->rows, (double)run->result->levels[0].equations);
        json_array_append_new(list, json_pack("{ss si sI so so}", "name", part->name, "ranks", part->ranks,
                                              "rows", (json_int_t)part->rows, "gflops",
                                              tree_real(share * run->result->rating_gflops),
                                              "compute_seconds", tree_real(part->compute_seconds)));
    }
}

static void store_hpcg(const struct run *run, json_t *root)
{
    const struct result *result = run->result;
    struct hpcg_row row = {*result, run->gap, .official = result->shortfalls == 0,
                           .emulated = result->shortfalls & SHORTFALL_EMULATED, .cut_short = run->cut_short};
    for (int loss = 0; loss < LOSS_COUNT && run->cut_short; loss++)
        row.gap.shares[loss] = NAN;
    hpcg_store(&row, root);

    json_t *hpcg = json_object_get(root, "hpcg");
    put_shortfalls(hpcg, run);
    describe_checks(json_object_get(hpcg, "checks"), result);
    tree_put_real(hpcg, "moved_gbs", work_moved_gbs(&result->total));
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        name_kernel(json_object_get(hpcg, "kernels"), kernel, &result->kernels[kernel]);
    for (int depth = 0; depth < LEVELS; depth++)
        put_schedule(json_array_get(json_object_get(hpcg, "levels"), depth), &result->levels[depth].schedule);
    if (result->started) {
        record_put_date(hpcg, "started", result->started);
        record_put_date(hpcg, "ended", result->ended);
    }
    energy_put_json(hpcg, run);
    put_mix(hpcg, run);
    if (run->record.rank_count > 1)
        put_transport(hpcg, &result->transport);
    tree_put_reals(hpcg, "reference_residuals", result->reference_residuals, result->reference_iterations);
    tree_put_reals(hpcg, "optimized_residuals", result->optimized_residuals, result->counted_iterations);
    put_sets(hpcg, result);
}

static void store_plan(const struct run *run, json_t *root)
{
    const struct plan *plan = run->plan;
    const struct geometry *geometry = &plan->geometry;
    struct box box = geometry_box(geometry);
    struct message backends = backends_name(run);
    struct plan_row row = {
        .backend = backends.text,
        .rules = rules_name(plan->rules),
        .local = {box.nx, box.ny, box.nz},
        .grid = {geometry->grid[0], geometry->grid[1], geometry->grid[2]},
        .global = {(int)box.global_nx, (int)box.global_ny, (int)box.global_nz},
        .pz = geometry->pz,
        .zl = geometry->pz > 0 ? geometry->zl : 0,
        .zu = geometry->pz > 0 ? geometry->zu : 0,
        .halo_share = plan->halo_share,
        .idle_ranks = plan->idle_ranks,
        .runtime = plan->runtime_seconds,
        .tolerance = plan->has_tolerance ? plan->tolerance : NAN,
        .solo = plan->solo,
        .verify_on_host = plan->verify_on_host,
        .transport_note = plan->transport_note,
        .threads = plan->threads,
        .bytes_per_rank = plan->bytes_per_rank,
        .memory_bytes = plan->memory_bytes,
    };
    rows_store(&plan_schema, &row, 1, root);
}

json_t *run_json(const struct run *run)
{
    json_t *sections = json_object();
    store_plan(run, sections);
    if (run->result)
        store_hpcg(run, sections);
    json_t *root = record_json(&run->record, sections);
    if (run->result)
        table_store(&(struct table){&rank_time_schema, run->record.rank_count, (void *)run->ranks}, root);
    if (run->ranks && run->record.ranks && !run->plan->solo)
        rows_store(&rank_position_schema, run->ranks, run->record.rank_count, root);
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
