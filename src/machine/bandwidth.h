/* The read bandwidth of a memory that several ranks may share: a GPU's, or a node's. They read in passes that
   start together. A pass lasts from the first one's start to the last one's end, since ranks that take turns
   each see the whole bandwidth for a part of that time. */
#pragma once

enum { BANDWIDTH_PASSES = 24 };

/* All 0 if it was not made. */
struct read_pass {
    double bytes;
    double began_seconds, ended_seconds; /* by clock_seconds, which is the same for a node's ranks */
    double overhead_seconds;             /* of that time, spent on starting a GPU and waiting for it */
};

/* One rank's passes. */
struct memory_reads {
    char pci_address[32]; /* of the GPU; empty for the node's own memory */
    struct read_pass passes[BANDWIDTH_PASSES];
};

/* Widens `joint` by the other rank's passes, if it read the same memory at the same time. Start with a copy
   of a rank's own. */
void memory_reads_join(struct memory_reads *joint, const struct memory_reads *own,
                       const struct memory_reads *other);

/* The rank's bytes per second in the best joint pass. The sharers' figures add up to their memory's. */
double memory_reads_share(const struct memory_reads *joint, const struct memory_reads *own);
