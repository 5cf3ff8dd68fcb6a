#include "probes/network/session.h"

#include "probes/network/progress.h"
#include "probes/noise/noise.h"
#include "trace/trace.h"

/* Without MPI there is one rank, so a part that needs two is never run, and is not built. */
#ifdef HAVE_MPI
#include "probes/collectives/collectives.h"
#include "probes/halo/halo.h"
#include "probes/links/p2p.h"
#include "probes/rma/rma.h"
#include "probes/sizes/sizes.h"
#define WITH_MPI(run) run
#else
#define WITH_MPI(run) NULL
#endif

struct net_session net_session_begin(struct net_endpoint endpoint, struct record *record)
{
    bool all_have_gpus = comm_min(endpoint.device_memory != NULL) > 0;
    return (struct net_session){
        .settings = {.rule = {.least = 100, .greatest = 10000, .error_limit = 0.03},
                     .least_bytes = 1,
                     .greatest_bytes = 16 << 20,
                     .memory_bytes = comm_min(endpoint.available_bytes) / 2,
                     .shares_core = comm_min(endpoint.cores) < 0.99,
                     .device_memory = all_have_gpus ? endpoint.device_memory : NULL,
                     .device = endpoint.device,
                     .progress = comm_rank() == 0 ? progress_show : NULL},
        .kinds = {BUFFER_HOST, comm_min(endpoint.device_buffers) > 0 ? BUFFER_GPU : BUFFER_GPU_STAGED},
        .kind_count = all_have_gpus ? 2 : 1,
        .report = {.record = record, .stream = stdout}};
}

/* Each `run` is collective, takes about `seconds` at most, and writes its own results into the report. */
static const struct {
    const char *name;
    void (*run)(const struct network_settings *settings, enum buffer_kind kind, double seconds,
                const struct net_report *report);
    double default_seconds;
    enum region region;
    int least_ranks;
    bool for_each_kind; /* of buffer */
} parts[PART_COUNT] = {
    [PART_P2P] = {"p2p", WITH_MPI(p2p_run), 12, REGION_NET_P2P, 2, true},
    [PART_SWEEP] = {"sweep", WITH_MPI(sizes_run), 14, REGION_NET_SWEEP, 2, true},
    [PART_HALO] = {"halo", WITH_MPI(halo_run), 4, REGION_NET_HALO, 2, true},
    [PART_COLLECTIVES] = {"collectives", WITH_MPI(collectives_run), 9, REGION_NET_COLLECTIVES, 2, true},
    [PART_RMA] = {"rma", WITH_MPI(rma_run), 10, REGION_NET_RMA, 2, false},
    [PART_NOISE] = {"noise", noise_run, 9, REGION_NET_NOISE, 1, false},
};

const char *net_part_name(enum net_part part)
{
    return parts[part].name;
}

double net_part_default_seconds(enum net_part part)
{
    return parts[part].default_seconds;
}

int net_part_least_ranks(enum net_part part)
{
    return parts[part].least_ranks;
}

void net_session_measure(struct net_session *session, enum net_part part, double seconds)
{
    trace_enter(parts[part].region);
    if (session->settings.progress)
        progress_begin(parts[part].name, seconds, !session->report.brief);
    int kinds = parts[part].for_each_kind ? session->kind_count : 1;
    int first = part == PART_COLLECTIVES && session->settings.only_nccl ? kinds - 1 : 0;
    for (int i = first; i < kinds; i++)
        parts[part].run(&session->settings, session->kinds[i], seconds / (kinds - first), &session->report);
    progress_end();
    struct corruption corruption = payload_corruption();
    trace_leave_at_checkpoint();
    session->corrupted |= corruption.count > 0;
    if (corruption.count > 0 && net_report_begin()) {
        net_report_corruption(&session->report, parts[part].name, &corruption);
        net_report_end(&session->report);
    }
}
