/* What a run is to do. It has been checked, and all ranks hold the same but for geometry.rank and the device.
 */
#pragma once

#include "backend/backend.h"
#include "results/hpcg.h"
#include "solver/transport.h"

static inline const char *rules_name(enum rules rules)
{
    return rules == RULES_STRICT ? "strict" : "vendor";
}

struct plan {
    const struct backend *backend;
    bool backends_differ; /* between the ranks */
    enum rules rules;     /* strict if any rank's back end has no shortcuts */
    enum transport_kind transport;
    const char *transport_note; /* names the library, or why it is not used; may be NULL */
    struct geometry geometry;
    int idle_ranks;         /* that were launched, and take no part */
    double halo_share;      /* that leaves a node */
    double runtime_seconds; /* 0 asks for one set */
    bool has_tolerance;     /* --tol: no reference or validation phase, so never valid */
    double tolerance;
    bool verify_on_host;   /* the whole reference phase runs on the reference back end */
    bool solo;             /* each rank has a one-rank problem of its own */
    bool prints_report;    /* on standard output too */
    double bytes_per_rank; /* predicted peak, on the rank with the most */
    int threads;           /* on this rank */
    double memory_bytes;   /* this rank's share of its device's memory */
    char pci_address[32];  /* of its GPU; empty without one */
};
