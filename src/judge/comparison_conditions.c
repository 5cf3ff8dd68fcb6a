/* Whether two results can be compared at all, and what else differs between them. */
#include "judge/comparison.h"

#include "judge/faults.h"
#include "results/reader.h"

#include <stdlib.h>
#include <string.h>

/* As JSON, but whole numbers have no point. */
static void append_value(struct message *text, const json_t *value)
{
    double x, y, z;
    if (json_is_number(value)) {
        message_append(text, "%.10g", json_number_value(value));
    } else if (json_unpack((json_t *)value, "[FFF!]", &x, &y, &z) == 0) {
        message_append(text, "[%.10g, %.10g, %.10g]", x, y, z);
    } else {
        char *json = json_dumps(value, JSON_ENCODE_ANY);
        message_append(text, "%.200s", json ? json : "none");
        free(json);
    }
}

static void remark_if_different(struct remarks *remarks, const char *name, const json_t *a, const json_t *b)
{
    if ((!a && !b) || json_equal(a, b))
        return;
    struct message *text = remark(remarks);
    message_set(text, "%s: ", name);
    append_value(text, a);
    message_append(text, " against ");
    append_value(text, b);
}

static void compare_settings(const json_t *base, const json_t *new_result, struct comparison *comparison)
{
    static const struct {
        const char *name, *path;
        bool is_obstacle;
    } settings[] = {
        {"back end", "plan.backend", true},         {"rule set", "plan.rules", true},
        {"local size", "plan.local", true},         {"--pz", "plan.pz", true},
        {"--tol", "plan.tolerance", true},          {"emulated GPU", "hpcg.emulated", true},
        {"emulated GPU", "solo.emulated", true},    {"runtime", "plan.runtime", false},
        {"threads", "plan.threads", false},         {"version", "provenance.version", false},
        {"commit", "provenance.commit", false},     {"compiler", "provenance.compiler", false},
        {"kernels", "provenance.kernels", false},   {"MPI", "provenance.mpi_library", false},
        {"GPU driver", "provenance.driver", false},
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        remark_if_different(settings[i].is_obstacle ? &comparison->obstacles : &comparison->differences,
                            settings[i].name, result_at(base, settings[i].path),
                            result_at(new_result, settings[i].path));
}

/* Hosts with the same number of ranks in both runs, and the others. */
struct host_census {
    int alike, unlike, gone, added;
    const char *first_gone, *first_added;
};

static struct host_census count_hosts(const struct run_pair *runs)
{
    const struct names *hosts = &runs->catalog.inventory.hosts;
    int(*ranks)[2] = memory_allocate(hosts->count, sizeof *ranks);
    const struct seats *sides[] = {&runs->base.digest.seats, &runs->newer.digest.seats};
    for (int side = 0; side < 2; side++)
        for (int seat = 0; seat < sides[side]->count; seat++)
            ranks[sides[side]->items[seat].host][side]++;
    struct host_census census = {0};
    for (int host = 0; host < hosts->count; host++) {
        if (ranks[host][1] == 0 && census.gone++ == 0)
            census.first_gone = hosts->texts[host];
        if (ranks[host][0] == 0 && census.added++ == 0)
            census.first_added = hosts->texts[host];
        census.alike += ranks[host][0] == ranks[host][1];
    }
    census.unlike = hosts->count - census.alike - census.gone - census.added;
    memory_free(ranks);
    return census;
}

static void remark_on_devices(const struct run_pair *runs, struct remarks *differences)
{
    const char **names = runs->catalog.inventory.names.texts;
    const struct seats *base = &runs->base.digest.seats, *newer = &runs->newer.digest.seats;
    int replaced = 0, first = NONE;
    bool has_other_model = false;
    for (int seat = 0; seat < newer->count; seat++) {
        int partner = runs->partner_count > 0 ? runs->partners[seat] : seat < base->count ? seat : NONE;
        if (partner == NONE)
            continue;
        const struct seat *old = &base->items[partner], *own = &newer->items[seat];
        if (old->model != own->model && !has_other_model)
            message_set(remark(differences), "device, first at rank %d: \"%.200s\" against \"%.200s\"",
                        own->rank, names[old->model], names[own->model]);
        has_other_model |= old->model != own->model;
        if (runs->partner_count > 0 && old->device != own->device && replaced++ == 0)
            first = seat;
    }
    if (replaced > 0)
        message_set(remark(differences), "%d card%s replaced, first on %.200s", replaced, plural(replaced),
                    host_of_new_seat(runs, first));
}

static void remark_on_first_other_host(const struct run_pair *runs, struct remarks *differences)
{
    const char **hosts = runs->catalog.inventory.hosts.texts;
    const struct seats *base = &runs->base.digest.seats, *newer = &runs->newer.digest.seats;
    int seat = 0;
    while (seat < newer->count && base->items[seat].host == newer->items[seat].host)
        seat++;
    if (seat < newer->count)
        message_set(remark(differences), "host, first at rank %d: \"%.200s\" against \"%.200s\"",
                    newer->items[seat].rank, hosts[base->items[seat].host], hosts[newer->items[seat].host]);
}

static double gpus_seen(const struct side *side, int seat)
{
    const json_t *ranks = result_at(side->result, "ranks");
    return result_number(json_array_get(ranks, side->digest.seats.items[seat].row), "node_gpus");
}

/* A card that has fallen off the bus takes its rank with it, which must not pass like a drained node. */
static void remark_on_lost_gpus(const struct run_pair *runs, struct remarks *obstacles)
{
    for (int seat = 0; seat < runs->newer.digest.seats.count; seat++) {
        int partner = runs->partners[seat];
        if (partner == NONE ||
            runs->base.digest.seats.items[partner].host != runs->newer.digest.seats.items[seat].host)
            continue;
        double before = gpus_seen(&runs->base, partner), now = gpus_seen(&runs->newer, seat);
        if (runs->newer.digest.seats.items[seat].is_gpu && now < before) {
            message_set(remark(obstacles), "GPUs on %.200s: %g against %g", host_of_new_seat(runs, seat),
                        before, now);
            return;
        }
    }
}

/* Devices by themselves do not miss other ranks. Links and an HPCG job depend on how ranks fill the nodes,
   and the job's rating per rank also on its size. */
static bool may_differ_in_ranks(const struct run_pair *runs, const struct host_census *census)
{
    enum result_kind kind = runs->newer.digest.kind;
    bool has_same_nodes = census->alike > 0 && census->unlike == 0;
    if (kind != RESULT_RUN)
        return kind != RESULT_NET || has_same_nodes;
    return has_same_nodes && !result_at(runs->newer.result, "plan.pz") &&
           (census->gone + census->added == 1 ||
            is_about_as_many(runs->base.digest.seats.count, runs->newer.digest.seats.count));
}

static void compare_ranks(const struct run_pair *runs, struct comparison *comparison)
{
    int base = runs->base.digest.seats.count, newer = runs->newer.digest.seats.count;
    struct host_census census = count_hosts(runs);
    struct remarks *of_size = base != newer && may_differ_in_ranks(runs, &census) ? &comparison->differences
                                                                                  : &comparison->obstacles;
    if (base != newer)
        message_set(remark(of_size), "ranks: %d against %d", base, newer);
    static const char *const sizes[][2] = {{"process grid", "plan.grid"}, {"global size", "plan.global"}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        remark_if_different(of_size, sizes[i][0], result_at(runs->base.result, sizes[i][1]),
                            result_at(runs->newer.result, sizes[i][1]));
    if (base == newer)
        remark_on_first_other_host(runs, &comparison->differences);
    if (census.unlike > 0)
        remark_on_lost_gpus(runs, &comparison->obstacles);
    if (census.gone > 0)
        message_set(remark(&comparison->differences), "%d host%s only in the base, first %.200s", census.gone,
                    plural(census.gone), census.first_gone);
    if (census.added > 0)
        message_set(remark(&comparison->differences), "%d host%s only in the new run, first %.200s",
                    census.added, plural(census.added), census.first_added);
    remark_on_devices(runs, &comparison->differences);
}

/* The sound devices of a survey are a base, whatever became of the others. */
void compare_conditions(const struct run_pair *runs, struct comparison *comparison)
{
    static const char *const kinds[] = {[RESULT_RUN] = "an HPCG run",
                                        [RESULT_SOLO] = "a --solo run",
                                        [RESULT_NET] = "a net run",
                                        [RESULT_CHECK] = "a check"};
    const struct digest *base = &runs->base.digest, *newer = &runs->newer.digest;
    for (enum failure failure = 0; failure < FAILURE_KINDS; failure++) {
        bool is_local =
            failure == FAILURE_DEVICE || failure == FAILURE_NODE || failure == FAILURE_UNTESTED_NODE;
        if (base->failures[failure])
            *remark(is_local ? &comparison->differences : &comparison->obstacles) =
                failure_text(failure, "base");
    }
    if (base->kind != newer->kind) {
        message_set(remark(&comparison->obstacles), "%s against %s", kinds[base->kind], kinds[newer->kind]);
        return;
    }
    compare_ranks(runs, comparison);
    compare_settings(runs->base.result, runs->newer.result, comparison);
    if (base->transport != newer->transport)
        message_set(remark(&comparison->differences), "transport: \"%.40s\" against \"%.40s\"",
                    base->transport, newer->transport);
}
