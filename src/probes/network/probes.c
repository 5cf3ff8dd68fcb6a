#include "probes/network/probes.h"

#include "probes/links/forecast.h"
#include "probes/network/payload.h"
#include "probes/network/progress.h"
#include "probes/noise/noise.h"
#include "supervisor/supervisor.h"
#include "trace/trace.h"

#include <inttypes.h>
#include <math.h>

/* Without MPI there is one rank, so a probe that needs two is never run, and is not built. */
#ifdef HAVE_MPI
#include "probes/collectives/collectives.h"
#include "probes/halo/halo.h"
#include "probes/links/links.h"
#include "probes/rma/rma.h"
#include "probes/sizes/sizes.h"
#define WITH_MPI(run) run
#else
#define WITH_MPI(run) NULL
#endif

static void plan_links(const struct network *network, int hosts, double seconds, struct tables *tables)
{
    const struct network_settings *settings = &network->settings;
    struct link_forecast forecast =
        link_forecast_of(settings->geometry.grid, hosts, settings->pairing, network->kind_count, seconds);
    table_add(tables_get(tables, &link_forecast_schema), &forecast);
}

const struct probe probes[PROBE_COUNT] = {
    [PROBE_LINKS] = {"p2p", plan_links, WITH_MPI(links_run), 12, 2, true},
    [PROBE_SIZES] = {"sweep", NULL, WITH_MPI(sizes_run), 14, 2, true},
    [PROBE_HALO] = {"halo", NULL, WITH_MPI(halo_run), 4, 2, true},
    [PROBE_COLLECTIVES] = {"collectives", NULL, WITH_MPI(collectives_run), 9, 2, true},
    [PROBE_RMA] = {"rma", NULL, WITH_MPI(rma_run), 10, 2, false},
    [PROBE_NOISE] = {"noise", NULL, noise_run, 9, 1, false},
};

static const enum region regions[PROBE_COUNT] = {REGION_NET_P2P,         REGION_NET_SWEEP, REGION_NET_HALO,
                                                 REGION_NET_COLLECTIVES, REGION_NET_RMA,   REGION_NET_NOISE};

struct network network_begin(struct net_endpoint endpoint, struct record *record)
{
    bool is_excused = endpoint.skips_gpu_links;
    bool has_gpus = comm_min(is_excused || endpoint.device_memory) > 0 && comm_max(!is_excused) > 0;
    bool is_direct = comm_min(is_excused || endpoint.device_buffers) > 0;
    return (struct network){
        .settings = {.rule = {.least = 100, .greatest = 10000, .error_limit = 0.03},
                     .least_bytes = 1,
                     .greatest_bytes = 16 << 20,
                     .memory_bytes = comm_min(endpoint.available_bytes) / 2,
                     .shares_core = comm_min(endpoint.cores) < 0.99,
                     .threads = (int)fmax(1, fmin(endpoint.threads, endpoint.cores + 0.01)),
                     .device_memory = has_gpus && !is_excused ? endpoint.device_memory : NULL,
                     .device = endpoint.device},
        .kinds = {BUFFER_HOST, is_direct ? BUFFER_GPU : BUFFER_GPU_STAGED},
        .kind_count = has_gpus ? 2 : 1,
        .record = record};
}

bool publish_begin(void)
{
    if (comm_rank() == 0)
        results_lock();
    return comm_rank() == 0;
}

void publish_end(void)
{
    results_unlock();
}

static void add_corruption(struct record *record, enum probe_name probe, const struct corruption *corruption)
{
    int from = corruption->from, to = corruption->to;
    struct message text;
    message_set(&text, "Data arrived corrupted in %s: %" PRId64 " payload%s, such as ", probes[probe].name,
                corruption->count, plural((double)corruption->count));
    /* A wrong sum does not tell who sent the wrong part, and nobody sent a rank's own block. */
    if (from == to)
        message_append(&text, "%zu bytes of a collective's result on", corruption->bytes);
    else
        message_append(&text, "%zu bytes from rank %d on %s to", corruption->bytes, from,
                       record->ranks[from].host);
    message_append(&text, " rank %d on %s. Trust no result from this machine until that is mended.", to,
                   record->ranks[to].host);
    findings_add(&record->findings, "corrupted_payload", (int[]){from, to}, from == to ? 1 : 2, &text);
}

void network_measure(struct network *network, enum probe_name probe, double seconds)
{
    const struct probe_observer *observer = &network->observer;
    trace_enter(regions[probe]);
    progress_begin(observer, probe, seconds);
    int kinds = probes[probe].for_each_kind ? network->kind_count : 1;
    int first = probe == PROBE_COLLECTIVES && network->settings.only_nccl ? kinds - 1 : 0;
    for (int i = first; i < kinds; i++)
        probes[probe].run(&network->settings, network->kinds[i], seconds / (kinds - first), network->record);
    progress_end();
    struct corruption corruption = payload_corruption();
    network->corrupted |= corruption.count > 0;
    if (publish_begin()) {
        if (corruption.count > 0)
            add_corruption(network->record, probe, &corruption);
        if (observer->ended)
            observer->ended(network->record, probe, observer->in_summary[probe]);
        publish_end();
    }
    trace_leave_at_checkpoint();
}

void network_add_unfinished(struct record *record, const char *what, const struct message *why)
{
    struct message text;
    message_set(&text, "%s did not finish: %s. What was measured before it is unaffected.", what, why->text);
    findings_add(&record->findings, "network_unfinished", NULL, 0, &text);
}
