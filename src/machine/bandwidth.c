#include "machine/bandwidth.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

static double ended_seconds(const struct memory_reads *reads)
{
    double last = 0;
    for (int i = 0; i < BANDWIDTH_PASSES; i++)
        last = fmax(last, reads->passes[i].ended_seconds);
    return last;
}

/* A rank that takes no part has no passes, or those of an earlier measurement. */
static bool read_together(const struct memory_reads *a, const struct memory_reads *b)
{
    return strncmp(a->pci_address, b->pci_address, sizeof a->pci_address) == 0 &&
           a->passes[0].began_seconds < ended_seconds(b) && b->passes[0].began_seconds < ended_seconds(a);
}

void memory_reads_join(struct memory_reads *joint, const struct memory_reads *own,
                       const struct memory_reads *other)
{
    if (!read_together(own, other))
        return;
    for (int i = 0; i < BANDWIDTH_PASSES; i++) {
        struct read_pass *pass = &joint->passes[i];
        const struct read_pass *added = &other->passes[i];
        pass->bytes += added->bytes;
        pass->began_seconds = fmin(pass->began_seconds, added->began_seconds);
        pass->ended_seconds = fmax(pass->ended_seconds, added->ended_seconds);
        /* Any more may be a wait for another rank's turn. */
        pass->overhead_seconds = fmin(pass->overhead_seconds, added->overhead_seconds);
    }
}

double memory_reads_share(const struct memory_reads *joint, const struct memory_reads *own)
{
    double best = 0, share = 0;
    for (int i = 0; i < BANDWIDTH_PASSES; i++) {
        const struct read_pass *pass = &joint->passes[i];
        double seconds = pass->ended_seconds - pass->began_seconds - pass->overhead_seconds;
        if (pass->bytes > best * seconds) {
            best = pass->bytes / seconds;
            share = own->passes[i].bytes / seconds;
        }
    }
    return share;
}
