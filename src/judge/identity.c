#include "judge/identity.h"

#include "results/reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct device_life {
    int place;
    bool has_uuid;
    int predecessor;           /* in its first place, or NONE */
    int first_seen, last_seen; /* counted in results */
};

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

void names_free(struct names *names)
{
    json_decref(names->numbers);
    memory_free(names->texts);
}

struct described_seat {
    struct seat seat;
    const char *address, *uuid, *cpus;
};

static int by_rank(const void *left, const void *right)
{
    const struct seat *a = left, *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static int compare_places(const struct described_seat *a, const struct described_seat *b)
{
    return a->seat.host != b->seat.host ? a->seat.host - b->seat.host : strcmp(a->address, b->address);
}

static int by_place(const void *left, const void *right)
{
    const struct described_seat *a = left, *b = right;
    int order = compare_places(a, b);
    order = order ? order : strverscmp(a->cpus, b->cpus);
    return order ? order : by_rank(&a->seat, &b->seat);
}

static int by_uuid(const void *left, const void *right)
{
    const struct described_seat *a = left, *b = right;
    int order = strcmp(a->uuid, b->uuid);
    return order ? order : by_place(left, right);
}

static struct described_seat describe(struct inventory *inventory, const json_t *ranks, int row)
{
    const json_t *entry = json_array_get(ranks, row);
    struct described_seat described = {.address = result_text(entry, "pci_address"),
                                       .uuid = result_text(entry, "device_uuid"),
                                       .cpus = result_text(entry, "cpus")};
    double rank = result_number(entry, "rank");
    described.seat = (struct seat){
        .rank = fabs(rank) < 1e9 ? (int)rank : row,
        .row = row,
        .host = names_add(&inventory->hosts, result_text(entry, "host")),
        .card = NONE,
        .model = names_add(&inventory->names, result_text(entry, "device")),
        .power_limit_watts = (float)result_number(result_at(entry, "telemetry"), "power_limit_watts"),
        .is_gpu = *described.address || *described.uuid || result_number(entry, "device_index") >= 0};
    return described;
}

static int name_label(struct inventory *inventory, const struct described_seat *described)
{
    char label[256];
    if (*described->address || *described->uuid)
        snprintf(label, sizeof label, "GPU %s%s%s", described->address,
                 *described->address && *described->uuid ? " " : "", described->uuid);
    else
        snprintf(label, sizeof label, "CPUs %s", described->cpus);
    return names_add(&inventory->names, label);
}

static void name_places(struct inventory *inventory, struct described_seat *all, int count)
{
    qsort(all, count, sizeof *all, by_place);
    for (int begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && compare_places(&all[begin], &all[end]) == 0)
            end++;
        for (int i = begin; i < end; i++) {
            char place[256];
            snprintf(place, sizeof place, "\nplace %d %d %s", i - begin, all[i].seat.host, all[i].address);
            all[i].seat.place = names_add(&inventory->names, place);
            all[i].seat.label = name_label(inventory, &all[i]);
            all[i].seat.sharers = end - begin;
            all[i].seat.is_first_sharer = i == begin;
        }
    }
}

/* The partitions of a card share its UUID. One that several hosts report, as virtual GPUs may, names nothing.
 */
static void name_cards(struct inventory *inventory, struct described_seat *all, int count)
{
    qsort(all, count, sizeof *all, by_uuid);
    for (int begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && strcmp(all[begin].uuid, all[end].uuid) == 0)
            end++;
        if (!*all[begin].uuid || all[begin].seat.host != all[end - 1].seat.host)
            continue;
        for (int i = begin; i < end; i++) {
            char card[256];
            snprintf(card, sizeof card, "\ncard %d %s", i - begin, all[i].uuid);
            all[i].seat.card = names_add(&inventory->names, card);
        }
    }
}

struct seats seats_of(struct inventory *inventory, const json_t *result)
{
    const json_t *ranks = result_at(result, "ranks");
    int count = (int)json_array_size(ranks);
    struct described_seat *all = memory_allocate(count, sizeof *all);
    for (int row = 0; row < count; row++)
        all[row] = describe(inventory, ranks, row);
    name_places(inventory, all, count);
    name_cards(inventory, all, count);
    struct seats seats = {count, memory_allocate(count, sizeof *seats.items)};
    for (int i = 0; i < count; i++)
        seats.items[all[i].seat.row] = all[i].seat;
    qsort(seats.items, count, sizeof *seats.items, by_rank);
    memory_free(all);
    return seats;
}

int seat_of_rank(const struct seats *seats, const json_t *rank)
{
    if (!json_is_number(rank) || !(fabs(json_number_value(rank)) < 1e9))
        return NONE;
    struct seat key = {.rank = (int)json_number_value(rank)};
    const struct seat *seat = bsearch(&key, seats->items, seats->count, sizeof key, by_rank);
    return seat ? (int)(seat - seats->items) : NONE;
}

static void settle(struct inventory *inventory, struct seat *seat, int device)
{
    struct device_life *life = &inventory->devices[device];
    life->place = seat->place;
    life->has_uuid |= seat->card != NONE;
    life->last_seen = inventory->entered;
    seat->device = device;
    inventory->named[seat->place] = device + 1;
    if (seat->card != NONE)
        inventory->named[seat->card] = device + 1;
}

/* The one last seen there, unless it has moved or the UUIDs differ. Older results have none. */
static int device_in_place(struct inventory *inventory, const struct seat *seat)
{
    int last = inventory->named[seat->place] - 1;
    if (last != NONE && inventory->devices[last].place == seat->place &&
        (seat->card == NONE || !inventory->devices[last].has_uuid))
        return last;
    inventory->devices =
        room_for_one_more(inventory->devices, inventory->device_count, sizeof *inventory->devices);
    inventory->devices[inventory->device_count] =
        (struct device_life){.predecessor = last, .first_seen = inventory->entered};
    return inventory->device_count++;
}

void inventory_enter(struct inventory *inventory, struct seats *seats)
{
    if (inventory->named_count < inventory->names.count) {
        inventory->named_count = inventory->names.count;
        inventory->named = memory_resize(inventory->named, inventory->named_count, sizeof(int));
    }
    struct seat *end = seats->items + seats->count;
    for (struct seat *seat = seats->items; seat < end; seat++) {
        seat->device = seat->card == NONE ? NONE : inventory->named[seat->card] - 1;
        if (seat->device != NONE)
            settle(inventory, seat, seat->device);
    }
    for (struct seat *seat = seats->items; seat < end; seat++)
        if (seat->device == NONE)
            settle(inventory, seat, device_in_place(inventory, seat));
    inventory->entered++;
}

int *inventory_lines(const struct inventory *inventory)
{
    int *lines = memory_allocate(inventory->device_count, sizeof *lines);
    int *last_seen = memory_allocate(inventory->device_count, sizeof *last_seen);
    for (int device = 0; device < inventory->device_count; device++) {
        const struct device_life *life = &inventory->devices[device];
        bool continues = life->predecessor != NONE && last_seen[lines[life->predecessor]] < life->first_seen;
        lines[device] = continues ? lines[life->predecessor] : device;
        last_seen[lines[device]] = life->last_seen;
    }
    memory_free(last_seen);
    return lines;
}

void inventory_free(struct inventory *inventory)
{
    names_free(&inventory->hosts);
    names_free(&inventory->names);
    memory_free(inventory->devices);
    memory_free(inventory->named);
}
