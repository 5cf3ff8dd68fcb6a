#include "judge/digest.h"

#include "results/hpcg.h"
#include "results/nodes.h"
#include "results/ranks.h"
#include "results/record.h"
#include "results/stored.h"
#include "results/study.h"

#include <string.h>

const struct setting settings[SETTING_COUNT] = {
    {"process grid", &plan_schema, "grid", SETTING_OF_RANKS},
    {"global size", &plan_schema, "global", SETTING_OF_RANKS},
    {"back end", &plan_schema, "backend", SETTING_CONDITION},
    {"rule set", &plan_schema, "rules", SETTING_CONDITION},
    {"local size", &plan_schema, "local", SETTING_CONDITION},
    {"--pz", &plan_schema, "pz", SETTING_CONDITION},
    {"--tol", &plan_schema, "tolerance", SETTING_CONDITION},
    {"emulated GPU", &hpcg_schema, "emulated", SETTING_CONDITION},
    {"emulated GPU", &solo_schema, "emulated", SETTING_CONDITION},
    {"runtime", &plan_schema, "runtime", SETTING_DETAIL},
    {"GPU driver", &provenance_schema, "driver", SETTING_CAUSE},
    {"MPI", &provenance_schema, "mpi_library", SETTING_CAUSE},
    {"version", &provenance_schema, "version", SETTING_CAUSE},
    {"commit", &provenance_schema, "commit", SETTING_CAUSE},
    {"compiler", &provenance_schema, "compiler", SETTING_CAUSE},
    {"kernels", &provenance_schema, "kernels", SETTING_CAUSE},
    {"transport", &run_facts_schema, "transport", SETTING_CAUSE},
    {"threads", &plan_schema, "threads", SETTING_CAUSE},
};

static struct message text_of_setting(const struct setting *setting, const struct tables *tables)
{
    const struct column *column = column_of(setting->schema, setting->key);
    const char *row = tables_find(tables, setting->schema).rows;
    struct message text = {""};
    if (!row || !cell_is_present(column, row))
        return text;
    const int *sides = (const int *)(row + column->offset);
    if (cell_text(column, row))
        message_set(&text, "%.200s", cell_text(column, row));
    else if (column->type == CELL_BOOL)
        message_set(&text, "%s", cell_number(column, row) != 0 ? "true" : "false");
    else if (column->type == CELL_INTS && sides[0] >= 0)
        message_set(&text, "[%d, %d, %d]", sides[0], sides[1], sides[2]);
    else if (cell_number(column, row) >= 0)
        message_set(&text, "%.10g", cell_number(column, row));
    return text;
}

static void note_failure(struct digest *digest, enum failure failure, int slot)
{
    digest->failures |= 1U << failure;
    if (slot != NONE)
        digest->slot_failures[slot] |= (uint8_t)(1U << failure);
}

/* A run under --tol is never valid, but has failed only if a check has. */
static bool is_invalid(const struct result *result, const struct plan_row *plan)
{
    for (enum check check = 0; check < CHECK_COUNT; check++)
        if (result->validation.outcomes[check] == OUTCOME_FAILED)
            return true;
    return !(result->rating_gflops > 0) || (!result->valid && !(plan && plan->tolerance >= 0));
}

static bool has_text(const struct tables *tables, const char *table_key, const char *key)
{
    struct cells cells = tables_cells(tables, table_key, key);
    return cells.table.count > 0 && *cell_text(cells.column, cells.table.rows);
}

static void note_job_failures(struct digest *digest, const struct tables *tables)
{
    const struct hpcg_row *run = tables_find(tables, &hpcg_schema).rows;
    if (has_text(tables, "hpcg", "cut_short") || has_text(tables, "solo", "cut_short") ||
        has_text(tables, "check", "cut_short") || has_text(tables, "study_summary", "cut_short"))
        note_failure(digest, FAILURE_CUT_SHORT, NONE);
    else if (run && is_invalid(&run->result, tables_find(tables, &plan_schema).rows))
        note_failure(digest, FAILURE_INVALID, NONE);
    struct cells valid = tables_cells(tables, "study", "valid");
    for (int i = 0; i < valid.table.count; i++)
        if (cells_number(valid, i) == 0)
            note_failure(digest, FAILURE_INVALID, NONE);
}

static void note_device_failures(struct digest *digest, const struct tables *tables)
{
    struct cells ranks = tables_cells(tables, "solo.devices", "rank");
    struct cells outcomes = tables_cells(tables, "solo.devices", "outcome");
    struct cells ratings = tables_cells(tables, "solo.devices", "rating_gflops");
    for (int i = 0; i < ranks.table.count; i++)
        if (cells_number(outcomes, i) == SOLO_CHECKS_UNFINISHED)
            note_failure(digest, FAILURE_CUT_SHORT, NONE);
        else if (cells_number(outcomes, i) == SOLO_CHECKS_FAILED || !(cells_number(ratings, i) > 0))
            note_failure(digest, FAILURE_DEVICE, slot_of_rank(&digest->slots, (int)cells_number(ranks, i)));
}

/* Also lists the nodes. */
static void note_node_failures(struct digest *digest, const struct inventory *inventory, struct table nodes)
{
    struct {
        uint8_t failures;
        bool is_listed;
    } *hosts = memory_allocate(inventory->host_count, sizeof *hosts);
    for (int i = 0; i < nodes.count; i++) {
        const struct node_row *node = table_row(&nodes, i);
        if (node->verdict != VERDICT_FAILED && node->verdict != VERDICT_UNTESTED)
            continue;
        enum failure failure = node->verdict == VERDICT_FAILED ? FAILURE_NODE : FAILURE_UNTESTED_NODE;
        int host = host_of_name(inventory, node->host);
        note_failure(digest, failure, NONE);
        if (host != NONE)
            hosts[host].failures |= (uint8_t)(1U << failure);
    }
    for (int slot = 0; slot < digest->slots.count; slot++) {
        int host = digest->slots.items[slot].host;
        digest->slot_failures[slot] |= hosts[host].failures;
        if (hosts[host].is_listed)
            continue;
        hosts[host].is_listed = true;
        digest->nodes = room_for_one_more(digest->nodes, digest->node_count, sizeof *digest->nodes);
        digest->nodes[digest->node_count++] = slot;
    }
    memory_free(hosts);
}

static void accuse(struct past_finding *finding, enum subject subject, int one, int other)
{
    finding->accusations =
        room_for_one_more(finding->accusations, finding->accusation_count, sizeof *finding->accusations);
    finding->accusations[finding->accusation_count++] = (struct accusation){subject, one, other};
}

static int accused_slot(const struct slots *slots, int rank)
{
    int slot = slot_of_rank(slots, rank);
    return slot != NONE ? slot : NONE - 2 - rank;
}

/* How ranks are placed is the job's doing, whichever nodes it is given. */
static void find_accused(struct past_finding *finding, const struct finding_row *row,
                         const struct inventory *inventory, const struct slots *slots)
{
    bool is_of_placement = strcmp(row->kind, "shared_device") == 0 ||
                           strcmp(row->kind, "shared_cores") == 0 || strcmp(row->kind, "idle_devices") == 0;
    if (is_of_placement || row->rank_count + row->host_count == 0)
        accuse(finding, SUBJECT_JOB, NONE, NONE);
    else if (strcmp(row->cause, "host_pair") == 0)
        accuse(finding, SUBJECT_NODE, host_of_name(inventory, row->from_host),
               host_of_name(inventory, row->to_host));
    else if (row->host_count > 0 && (strcmp(row->cause, "host") == 0 || row->rank_count == 0))
        for (int i = 0; i < row->host_count; i++)
            accuse(finding, SUBJECT_NODE, host_of_name(inventory, row->hosts[i]), NONE);
    else if (strcmp(row->cause, "link") == 0 && row->rank_count == 2)
        accuse(finding, SUBJECT_DEVICE, accused_slot(slots, row->ranks[0]),
               accused_slot(slots, row->ranks[1]));
    else
        for (int i = 0; i < row->rank_count; i++)
            accuse(finding, SUBJECT_DEVICE, accused_slot(slots, row->ranks[i]), NONE);
}

static void add_findings(struct digest *digest, struct catalog *catalog, struct table rows)
{
    digest->findings = memory_allocate(rows.count, sizeof *digest->findings);
    for (int i = 0; i < rows.count; i++) {
        const struct finding_row *row = table_row(&rows, i);
        struct past_finding *finding = &digest->findings[digest->finding_count++];
        /* A severity of a later release is taken for the gravest. */
        *finding = (struct past_finding){
            names_keep(&catalog->texts, row->kind), names_keep(&catalog->texts, row->text),
            (int)row->severity < 0 ? SEVERITY_FAULT : row->severity, .factor = row->factor};
        for (int host = 0; host < row->host_count; host++)
            names_add(&finding->hosts, row->hosts[host]);
        find_accused(finding, row, &catalog->inventory, &digest->slots);
        if (strcmp(row->kind, "corrupted_payload") == 0)
            note_failure(digest, FAILURE_CORRUPTION, NONE);
        if (strcmp(row->kind, "job_unfinished") == 0)
            note_failure(digest, FAILURE_CUT_SHORT, NONE);
    }
}

struct digest digest_of(struct catalog *catalog, const struct tables *tables)
{
    const struct provenance_row *provenance = tables_find(tables, &provenance_schema).rows;
    struct table nodes = tables_find(tables, &node_schema);
    struct digest digest = {.kind = nodes.count                                        ? RESULT_CHECK
                                    : tables_find(tables, &hpcg_schema).count          ? RESULT_RUN
                                    : tables_find(tables, &solo_schema).count          ? RESULT_SOLO
                                    : tables_find(tables, &study_summary_schema).count ? RESULT_STUDY
                                                                                       : RESULT_NET,
                            .date = names_keep(&catalog->texts, provenance ? provenance->date : ""),
                            .slots = slots_of(&catalog->inventory, tables)};
    for (int i = 0; i < SETTING_COUNT; i++)
        digest.settings[i] = names_keep(&catalog->texts, text_of_setting(&settings[i], tables).text);
    digest.slot_failures = memory_allocate(digest.slots.count, sizeof *digest.slot_failures);
    note_job_failures(&digest, tables);
    note_device_failures(&digest, tables);
    note_node_failures(&digest, &catalog->inventory, nodes);
    add_findings(&digest, catalog, tables_find(tables, &finding_schema));
    digest_draw_figures(catalog, tables, &digest);
    return digest;
}

void digest_free(struct digest *digest)
{
    for (int i = 0; i < digest->finding_count; i++) {
        names_free(&digest->findings[i].hosts);
        memory_free(digest->findings[i].accusations);
    }
    memory_free(digest->findings);
    memory_free(digest->slots.items);
    memory_free(digest->nodes);
    memory_free(digest->samples);
    memory_free(digest->slot_failures);
}

void catalog_free(struct catalog *catalog)
{
    inventory_free(&catalog->inventory);
    names_free(&catalog->metric_keys);
    names_free(&catalog->texts);
    names_free(&catalog->rows);
    memory_free(catalog->metrics);
}
