/* Whether two results can be compared at all, and what else differs between them. */
#include "judge/comparison.h"

#include "judge/faults.h"

#include <stdarg.h>
#include <string.h>

void remark(struct names *remarks, const char *format, ...)
{
    struct message text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.text, sizeof text.text, format, arguments);
    va_end(arguments);
    names_add(remarks, text.text);
}

static void compare_settings(struct comparison *comparison, struct names *of_ranks)
{
    for (int i = 0; i < SETTING_COUNT; i++) {
        const struct setting *setting = &settings[i];
        const char *old = comparison->base->settings[i], *now = comparison->newer->settings[i];
        const char *quote = column_of(setting->schema, setting->key)->type == CELL_TEXT ? "\"" : "";
        if (old != now)
            remark(setting->role == SETTING_CONDITION  ? &comparison->obstacles
                   : setting->role == SETTING_OF_RANKS ? of_ranks
                                                       : &comparison->differences,
                   "%s: %s%s%s against %s%s%s", setting->name, quote, *old ? old : "none", quote, quote,
                   *now ? now : "none", quote);
    }
}

/* Hosts with the same number of ranks in both runs, and the others. */
struct census {
    int alike, unlike, gone, added;
};

/* A card that has fallen off the bus takes its rank with it, which must not pass like a drained node. */
static struct census compare_hosts(struct comparison *comparison)
{
    int count = comparison->past->catalog.inventory.host_count;
    struct side {
        int ranks;
        const struct slot *slot;
    }(*hosts)[2] = memory_allocate(count, sizeof *hosts);
    for (int side = 0; side < 2; side++) {
        const struct slots *slots = &comparison->past->results[side].digest.slots;
        for (const struct slot *slot = slots->items; slot < slots->items + slots->count; slot++)
            hosts[slot->host][side] = (struct side){hosts[slot->host][side].ranks + 1, slot};
    }
    struct census census = {0};
    const char *first_gone = NULL, *first_added = NULL;
    for (int host = 0, lost = 0; host < count; host++) {
        struct side old = hosts[host][0], now = hosts[host][1];
        if (!now.slot)
            first_gone = census.gone++ ? first_gone : old.slot->host_name;
        else if (!old.slot)
            first_added = census.added++ ? first_added : now.slot->host_name;
        else if (old.ranks != now.ranks && now.slot->is_gpu && now.slot->node_gpus < old.slot->node_gpus &&
                 !lost++)
            remark(&comparison->obstacles, "GPUs on %.200s: %d against %d", now.slot->host_name,
                   old.slot->node_gpus, now.slot->node_gpus);
        census.alike += old.ranks == now.ranks;
    }
    census.unlike = count - census.alike - census.gone - census.added;
    if (first_gone)
        remark(&comparison->differences, "%d host%s only in the base, first %.200s", census.gone,
               plural(census.gone), first_gone);
    if (first_added)
        remark(&comparison->differences, "%d host%s only in the new run, first %.200s", census.added,
               plural(census.added), first_added);
    memory_free(hosts);
    return census;
}

/* Each rank against the one that had its device or, failing that, its number. */
static void compare_devices(struct comparison *comparison)
{
    const struct inventory *inventory = &comparison->past->catalog.inventory;
    const struct slots *base = &comparison->base->slots, *newer = &comparison->newer->slots;
    const struct slot **of_lineage = memory_allocate(inventory->device_count, sizeof(void *)), *first = NULL;
    for (const struct slot *old = base->items; old < base->items + base->count; old++)
        of_lineage[inventory->lineages[old->device]] = old;
    int other_hosts = 0, other_models = 0, replaced = 0;
    for (int i = 0; i < newer->count; i++) {
        const struct slot *now = &newer->items[i], *same = of_lineage[inventory->lineages[now->device]];
        const struct slot *old = same ? same : i < base->count ? &base->items[i] : now;
        if (base->count == newer->count && base->items[i].host != now->host && !other_hosts++)
            remark(&comparison->differences, "host, first at rank %d: \"%.200s\" against \"%.200s\"",
                   now->rank, base->items[i].host_name, now->host_name);
        if (old->model != now->model && !other_models++)
            remark(&comparison->differences, "device, first at rank %d: \"%.200s\" against \"%.200s\"",
                   now->rank, old->model, now->model);
        if (same && same->device != now->device && !replaced++)
            first = now;
    }
    if (first)
        remark(&comparison->differences, "%d card%s replaced, first on %.200s", replaced, plural(replaced),
               first->host_name);
    memory_free(of_lineage);
}

static bool has_slabs(const struct digest *digest)
{
    int index = 0;
    while (strcmp(settings[index].key, "pz") != 0)
        index++;
    return *digest->settings[index];
}

/* Devices by themselves do not miss other ranks. Links and an HPCG job depend on how ranks fill the nodes,
   and the job's rating per rank also on its size. */
static bool may_differ_in_ranks(const struct comparison *comparison, struct census census)
{
    enum result_kind kind = comparison->newer->kind;
    bool has_same_nodes = census.alike > 0 && census.unlike == 0;
    if (kind != RESULT_RUN)
        return kind != RESULT_NET || has_same_nodes;
    return has_same_nodes && !has_slabs(comparison->newer) &&
           (census.gone + census.added == 1 ||
            is_about_as_many(comparison->base->slots.count, comparison->newer->slots.count));
}

/* The sound devices of a survey are a base, whatever became of the others. */
void comparison_note_conditions(struct comparison *comparison)
{
    static const char *const kinds[] = {[RESULT_RUN] = "an HPCG run",
                                        [RESULT_SOLO] = "a --solo run",
                                        [RESULT_NET] = "a net run",
                                        [RESULT_CHECK] = "a check",
                                        [RESULT_STUDY] = "a study"};
    const struct digest *base = comparison->base, *newer = comparison->newer;
    for (enum failure failure = 0; failure < FAILURE_KINDS; failure++)
        if (base->failures & 1U << failure)
            names_add(failure < FAILURE_DEVICE ? &comparison->obstacles : &comparison->differences,
                      failure_text(failure, "base").text);
    if (base->kind != newer->kind) {
        remark(&comparison->obstacles, "%s against %s", kinds[base->kind], kinds[newer->kind]);
        return;
    }
    struct census census = compare_hosts(comparison);
    bool has_other_ranks = base->slots.count != newer->slots.count;
    struct names *of_ranks = has_other_ranks && may_differ_in_ranks(comparison, census)
                                 ? &comparison->differences
                                 : &comparison->obstacles;
    if (has_other_ranks)
        remark(of_ranks, "ranks: %d against %d", base->slots.count, newer->slots.count);
    compare_devices(comparison);
    compare_settings(comparison, of_ranks);
}
