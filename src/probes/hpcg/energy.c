/* Sums the ranks' telemetry into the job's power and energy. */
#include "base/memory.h"
#include "probes/hpcg/diagnosis.h"

#include <stdlib.h>
#include <string.h>

struct use {
    const struct rank_result *rank;
    bool on_gpu;
    struct meter meter; /* with 0 W for a card's second die */
};

static int by_host_and_meter(const void *left, const void *right)
{
    const struct use *a = left, *b = right;
    int order = strcmp(a->rank->info.host, b->rank->info.host);
    order = order ? order : a->on_gpu - b->on_gpu;
    order = order ? order : (a->meter.watts == 0) - (b->meter.watts == 0);
    return order ? order : (a->meter.number > b->meter.number) - (a->meter.number < b->meter.number);
}

static void count_unmetered(struct energy *energy, const struct rank_result *rank)
{
    if (energy->unmetered_ranks++ == 0 || rank < energy->first_unmetered)
        energy->first_unmetered = rank;
}

/* Nothing says which first die a second one belongs to, so each is taken to have one while its host has any
 * left. */
static void sum_uses(struct energy *energy, const struct use *uses, int count)
{
    int first_dies = 0;
    for (const struct use *use = uses; use < uses + count; use++) {
        if (use > uses && by_host_and_meter(use - 1, use) == 0)
            continue;
        if (use > uses && strcmp(use[-1].rank->info.host, use->rank->info.host) != 0)
            first_dies = 0;
        if (use->meter.watts == 0) {
            if (first_dies-- <= 0)
                count_unmetered(energy, use->rank);
            continue;
        }
        energy->watts += use->meter.watts;
        energy->cards += use->on_gpu;
        energy->packages += !use->on_gpu;
        first_dies += use->on_gpu;
    }
}

struct energy energy_of(const struct rank_result *ranks, int rank_count, double seconds, double gflops)
{
    struct energy energy = {0};
    size_t room = 0;
    for (int i = 0; i < rank_count; i++)
        room += ranks[i].telemetry.meter_count + 1;
    struct use *uses = memory_allocate(room, sizeof *uses);
    int count = 0;
    for (const struct rank_result *rank = ranks; rank < ranks + rank_count; rank++) {
        const struct telemetry *telemetry = &rank->telemetry;
        for (int i = 0; i < telemetry->meter_count; i++)
            uses[count++] = (struct use){rank, rank->info.device_index >= 0, telemetry->meters[i]};
        if (telemetry->meter_count == 0 && telemetry->on_second_die)
            uses[count++] = (struct use){rank, true, {card_number(rank->info.pci_address), 0}};
        else if (telemetry->meter_count == 0)
            count_unmetered(&energy, rank);
    }
    qsort(uses, count, sizeof *uses, by_host_and_meter);
    sum_uses(&energy, uses, count);
    memory_free(uses);
    /* A part of the power would flatter the whole rating. */
    if (energy.unmetered_ranks > 0)
        energy.watts = 0;
    energy.joules = energy.watts * seconds;
    energy.gflops_per_watt = energy.watts > 0 ? gflops / energy.watts : 0;
    return energy;
}
