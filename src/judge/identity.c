#include "judge/identity.h"

#include "base/message.h"
#include "results/ranks.h"

#include <arpa/inet.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int names_find(const struct names *names, const char *text)
{
    const json_t *number = json_object_get(names->numbers, text);
    return number ? (int)json_integer_value(number) : NONE;
}

int names_add(struct names *names, const char *text)
{
    int number = names_find(names, text);
    if (number != NONE)
        return number;
    if (!names->numbers)
        names->numbers = json_object();
    json_object_set_new_nocheck(names->numbers, text, json_integer(names->count));
    names->texts = room_for_one_more(names->texts, names->count, sizeof *names->texts);
    names->texts[names->count] = json_object_iter_key(json_object_iter_at(names->numbers, text));
    return names->count++;
}

const char *names_keep(struct names *names, const char *text)
{
    int number = names_add(names, text);
    return names->texts[number];
}

void names_free(struct names *names)
{
    json_decref(names->numbers);
    memory_free(names->texts);
    *names = (struct names){0};
}

enum { SEVERAL = -2 };

/* Of a name such as n1: the host that was called so, and the one that was called n1.something. */
struct host_name {
    int host, with_domain;
};

/* Cuts off the last part of the domain, and returns whether there was one. An IP address has none. */
static bool shorten(struct message *name)
{
    struct in_addr address;
    char *dot = inet_pton(AF_INET, name->text, &address) == 1 ? NULL : strrchr(name->text, '.');
    if (dot)
        *dot = '\0';
    return dot != NULL;
}

static struct host_name look_up(const struct inventory *inventory, const char *name)
{
    int number = names_find(&inventory->host_names, name);
    return number == NONE ? (struct host_name){NONE, NONE} : inventory->hosts[number];
}

/* Names with different domains are different hosts. */
int host_of_name(const struct inventory *inventory, const char *name)
{
    struct host_name known = look_up(inventory, name);
    if (known.host != NONE || known.with_domain != NONE)
        return known.host != NONE ? known.host : known.with_domain == SEVERAL ? NONE : known.with_domain;
    struct message shorter;
    message_set(&shorter, "%s", name);
    while (known.host == NONE && known.with_domain == NONE && shorten(&shorter))
        known = look_up(inventory, shorter.text);
    return known.with_domain == NONE ? known.host : NONE;
}

static struct host_name *entry_of(struct inventory *inventory, const char *name)
{
    int count = inventory->host_names.count, number = names_add(&inventory->host_names, name);
    if (number == count) {
        inventory->hosts = room_for_one_more(inventory->hosts, count, sizeof *inventory->hosts);
        inventory->hosts[number] = (struct host_name){NONE, NONE};
    }
    return &inventory->hosts[number];
}

static void name_host(struct inventory *inventory, const char *name, int host)
{
    if (entry_of(inventory, name)->host == host)
        return;
    entry_of(inventory, name)->host = host;
    struct message shorter;
    message_set(&shorter, "%s", name);
    while (shorten(&shorter)) {
        int *with_domain = &entry_of(inventory, shorter.text)->with_domain;
        *with_domain = *with_domain == NONE || *with_domain == host ? host : SEVERAL;
    }
}

/* Two hosts of one job never become one: where both fit a known host, only one that had its name keeps it. */
static void name_hosts(struct inventory *inventory, const struct names *of_job)
{
    int *hosts = memory_allocate(of_job->count, sizeof *hosts);
    int *claims = memory_allocate(inventory->host_count, sizeof *claims);
    for (int i = 0; i < of_job->count; i++) {
        hosts[i] = host_of_name(inventory, of_job->texts[i]);
        if (hosts[i] != NONE)
            claims[hosts[i]]++;
    }
    for (int i = 0; i < of_job->count; i++) {
        int *claim = hosts[i] == NONE ? NULL : &claims[hosts[i]];
        bool is_known =
            claim && (*claim == 1 || (*claim > 1 && look_up(inventory, of_job->texts[i]).host != NONE));
        if (is_known)
            *claim = 0;
        name_host(inventory, of_job->texts[i], is_known ? hosts[i] : inventory->host_count++);
    }
    memory_free(claims);
    memory_free(hosts);
}

struct placed_rank {
    struct slot *slot;
    const struct rank_info *info;
};

static int by_rank(const void *left, const void *right)
{
    const struct slot *a = left, *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static int compare_places(const struct placed_rank *a, const struct placed_rank *b)
{
    return a->slot->host != b->slot->host ? a->slot->host - b->slot->host
                                          : strcmp(a->info->pci_address, b->info->pci_address);
}

static int by_place(const void *left, const void *right)
{
    const struct placed_rank *a = left, *b = right;
    int order = compare_places(a, b);
    order = order ? order : strverscmp(a->info->cpus, b->info->cpus);
    return order ? order : by_rank(a->slot, b->slot);
}

static int by_uuid(const void *left, const void *right)
{
    const struct placed_rank *a = left, *b = right;
    int order = strcmp(a->info->device_uuid, b->info->device_uuid);
    return order ? order : by_place(left, right);
}

static struct slot slot_of(struct inventory *inventory, const struct rank_info *info, int row)
{
    const char *address = info->pci_address, *uuid = info->device_uuid;
    struct message label;
    if (*address || *uuid)
        message_set(&label, "GPU %s%s%s", address, *address && *uuid ? " " : "", uuid);
    else
        message_set(&label, "CPUs %s", info->cpus);
    int name = names_find(&inventory->host_names, info->host);
    return (struct slot){.rank = info->rank >= 0 ? info->rank : row,
                         .row = row,
                         .host = inventory->hosts[name].host,
                         .card = NONE,
                         .node_gpus = info->node_gpus,
                         .is_gpu = *address || *uuid || info->device_index >= 0,
                         .host_name = inventory->host_names.texts[name],
                         .model = names_keep(&inventory->names, info->device),
                         .label = names_keep(&inventory->names, label.text)};
}

static void name_places(struct inventory *inventory, struct placed_rank *all, int count)
{
    qsort(all, count, sizeof *all, by_place);
    for (int begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && compare_places(&all[begin], &all[end]) == 0)
            end++;
        for (int i = begin; i < end; i++) {
            struct message place;
            message_set(&place, "\nplace %d %d %s", i - begin, all[i].slot->host, all[i].info->pci_address);
            all[i].slot->place = names_add(&inventory->names, place.text);
            all[i].slot->sharers = end - begin;
            all[i].slot->is_first_sharer = i == begin;
        }
    }
}

/* The partitions of a card share its UUID. One that several hosts report, as virtual GPUs may, names nothing.
 */
static void name_cards(struct inventory *inventory, struct placed_rank *all, int count)
{
    qsort(all, count, sizeof *all, by_uuid);
    for (int begin = 0, end = 0; begin < count; begin = end) {
        const char *uuid = all[begin].info->device_uuid;
        while (end < count && strcmp(uuid, all[end].info->device_uuid) == 0)
            end++;
        for (int i = begin; i < end && *uuid && all[begin].slot->host == all[end - 1].slot->host; i++) {
            struct message card;
            message_set(&card, "\ncard %d %s", i - begin, uuid);
            all[i].slot->card = names_add(&inventory->names, card.text);
        }
    }
}

struct slots slots_of(struct inventory *inventory, const struct tables *tables)
{
    struct table ranks = tables_find(tables, &rank_schema);
    struct cells power_limits = tables_cells(tables, "ranks", "telemetry.power_limit_watts");
    const struct rank_info *infos = ranks.rows;
    struct names hosts = {0};
    for (int row = 0; row < ranks.count; row++)
        names_add(&hosts, infos[row].host);
    name_hosts(inventory, &hosts);
    names_free(&hosts);

    struct slots slots = {ranks.count, memory_allocate(ranks.count, sizeof *slots.items)};
    struct placed_rank *all = memory_allocate(ranks.count, sizeof *all);
    for (int row = 0; row < ranks.count; row++) {

        slots.items[row] = slot_of(inventory, &infos[row], row);
        slots.items[row].power_limit_watts = (float)cells_number(power_limits, row);
        all[row] = (struct placed_rank){&slots.items[row], &infos[row]};
    }
    name_places(inventory, all, slots.count);
    name_cards(inventory, all, slots.count);
    memory_free(all);
    qsort(slots.items, slots.count, sizeof *slots.items, by_rank);
    return slots;
}

int slot_of_rank(const struct slots *slots, int rank)
{
    if (rank >= 0 && rank < slots->count && slots->items[rank].rank == rank)
        return rank;
    const struct slot *slot =
        bsearch(&(struct slot){.rank = rank}, slots->items, slots->count, sizeof *slot, by_rank);
    return slot ? (int)(slot - slots->items) : NONE;
}

struct tracing {
    int result;
    int *named; /* for each name of a place or card, the last device that had it, plus 1 */
    int count;
    struct device_life {
        int place;
        bool has_uuid;
        int predecessor; /* in its first place, or NONE */
        int first_result, last_result;
    } * devices;
};

static void settle(struct tracing *tracing, struct slot *slot, int device)
{
    struct device_life *life = &tracing->devices[device];
    life->place = slot->place;
    life->has_uuid |= slot->card != NONE;
    life->last_result = tracing->result;
    slot->device = device;
    tracing->named[slot->place] = device + 1;
    if (slot->card != NONE)
        tracing->named[slot->card] = device + 1;
}

/* The one last seen there, unless it has moved or the UUIDs differ. Not every result has them. */
static int device_in_place(struct tracing *tracing, const struct slot *slot)
{
    int last = tracing->named[slot->place] - 1;
    if (last != NONE && tracing->devices[last].place == slot->place &&
        (slot->card == NONE || !tracing->devices[last].has_uuid))
        return last;
    tracing->devices = room_for_one_more(tracing->devices, tracing->count, sizeof *tracing->devices);
    tracing->devices[tracing->count] =
        (struct device_life){.predecessor = last, .first_result = tracing->result};
    return tracing->count++;
}

static void trace_result(struct tracing *tracing, struct slots *slots)
{
    struct slot *end = slots->items + slots->count;
    for (struct slot *slot = slots->items; slot < end; slot++) {
        slot->device = slot->card == NONE ? NONE : tracing->named[slot->card] - 1;
        if (slot->device != NONE)
            settle(tracing, slot, slot->device);
    }
    for (struct slot *slot = slots->items; slot < end; slot++)
        if (slot->device == NONE)
            settle(tracing, slot, device_in_place(tracing, slot));
}

void inventory_trace(struct inventory *inventory, struct slots *const *results, int count)
{
    struct tracing tracing = {.named = memory_allocate(inventory->names.count, sizeof(int)),
                              .devices = memory_allocate(1, sizeof(struct device_life))};
    for (; tracing.result < count; tracing.result++)
        trace_result(&tracing, results[tracing.result]);
    inventory->device_count = tracing.count;
    int *lineages = inventory->lineages = memory_resize(inventory->lineages, tracing.count, sizeof(int));
    for (int device = 0; device < tracing.count; device++) {
        const struct device_life *life = &tracing.devices[device];
        int earlier = life->predecessor == NONE ? device : lineages[life->predecessor];
        lineages[device] = tracing.devices[earlier].last_result < life->first_result ? earlier : device;
        tracing.devices[lineages[device]].last_result = life->last_result;
    }
    memory_free(tracing.devices);
    memory_free(tracing.named);
}

void inventory_free(struct inventory *inventory)
{
    names_free(&inventory->host_names);
    names_free(&inventory->names);
    memory_free(inventory->hosts);
    memory_free(inventory->lineages);
}
