/* A halo and the ways to exchange it. */
#include "probes/halo/halo.h"

#include "probes/network/sampling.h"
#include "probes/network/timings.h"

static void open_two_sided(struct halo *halo)
{
    halo->exchange = exchange_create(&halo->plan.sends, &halo->plan.receives);
}

static void start_two_sided(struct halo *halo)
{
    buffer_stage_out(&halo->outgoing, halo->bytes);
    exchange_start(halo->exchange, halo->outgoing.data, halo->incoming.data);
}

static void finish_two_sided(struct halo *halo)
{
    exchange_finish(halo->exchange);
    buffer_stage_in(&halo->incoming, halo->bytes);
}

static void close_two_sided(struct halo *halo)
{
    exchange_destroy(halo->exchange);
}

static void open_collective(struct halo *halo)
{
    const struct peers *peers = halo->peers;
    halo->graph = MPI_COMM_NULL;
    MPI_Dist_graph_create_adjacent(halo->comm, peers->count, peers->ranks, halo->counts, peers->count,
                                   peers->ranks, halo->counts, MPI_INFO_NULL, false, &halo->graph);
}

static void start_collective(struct halo *halo)
{
    const int *offsets = halo->peers->offsets;
    halo->request = MPI_REQUEST_NULL;
    MPI_Ineighbor_alltoallv(halo->outgoing.data, halo->counts, offsets, MPI_DOUBLE, halo->incoming.data,
                            halo->counts, offsets, MPI_DOUBLE, halo->graph, &halo->request);
}

static void finish_collective(struct halo *halo)
{
    MPI_Wait(&halo->request, MPI_STATUS_IGNORE);
}

static void close_collective(struct halo *halo)
{
    MPI_Comm_free(&halo->graph);
}

static void open_one_sided(struct halo *halo)
{
    const struct peers *peers = halo->peers;
    /* In rank order on all ranks, which cannot deadlock. */
    for (int i = 0; i < peers->count; i++)
        MPI_Sendrecv(&peers->offsets[i], 1, MPI_INT, peers->ranks[i], TAG_CONTROL, &halo->remote_offsets[i],
                     1, MPI_INT, peers->ranks[i], TAG_CONTROL, comm_group(), MPI_STATUS_IGNORE);
    halo->window = tolerant_window(halo->comm, halo->bytes, &halo->exposed.host);
    if (halo->window == MPI_WIN_NULL)
        return;
    MPI_Group all;
    MPI_Comm_group(halo->comm, &all);
    MPI_Group_incl(all, peers->count, peers->ranks, &halo->neighbours);
    MPI_Group_free(&all);
}

static void start_one_sided(struct halo *halo)
{
    const struct peers *peers = halo->peers;
    MPI_Win_post(halo->neighbours, 0, halo->window);
    MPI_Win_start(halo->neighbours, 0, halo->window);
    for (int i = 0; i < peers->count; i++)
        MPI_Put((double *)halo->outgoing.data + peers->offsets[i], halo->counts[i], MPI_DOUBLE,
                peers->ranks[i], (MPI_Aint)sizeof(double) * halo->remote_offsets[i], halo->counts[i],
                MPI_DOUBLE, halo->window);
}

static void finish_one_sided(struct halo *halo)
{
    MPI_Win_complete(halo->window);
    MPI_Win_wait(halo->window);
}

static void close_one_sided(struct halo *halo)
{
    MPI_Group_free(&halo->neighbours);
    MPI_Win_free(&halo->window);
}

const struct halo_method halo_methods[HALO_METHOD_COUNT] = {
    {"two-sided", false, open_two_sided, start_two_sided, finish_two_sided, close_two_sided},
    {"neighbourhood", false, open_collective, start_collective, finish_collective, close_collective},
    {"one-sided", true, open_one_sided, start_one_sided, finish_one_sided, close_one_sided},
};

void halo_exchange(void *context)
{
    struct halo *halo = context;
    halo->method->start(halo);
    if (halo->work_seconds > 0)
        compute_for(halo->work_seconds);
    halo->method->finish(halo);
}

void halo_check(void *context)
{
    const struct halo *halo = context;
    for (int i = 0; i < halo->peers->count; i++)
        buffer_check(halo->method->has_window ? &halo->exposed : &halo->incoming,
                     sizeof(double) * halo->peers->offsets[i], sizeof(double) * halo->counts[i],
                     halo->peers->ranks[i]);
}

/* The solver's plan for the points one step outside the box, which are the matrix's ghost columns. */
static struct halo_plan plan_for(const struct geometry *geometry)
{
    struct box box = geometry_box(geometry);
    int64_t *columns =
        memory_allocate((box.nx + 2) * (box.ny + 2) * (box.nz + 2) - box_rows(&box), sizeof *columns);
    int32_t ghosts = 0;
    for (struct point p = {.z = -1}; p.z <= box.nz; p.z++)
        for (p.y = -1; p.y <= box.ny; p.y++)
            for (p.x = -1; p.x <= box.nx; p.x++)
                if (box_holds(&box, p))
                    p.x = box.nx - 1;
                else if (box_grid_holds(&box, p))
                    columns[ghosts++] = box_global_row(&box, p);
    struct halo_plan plan = halo_plan_create(geometry, columns, ghosts);
    memory_free(columns);
    return plan;
}

void halo_create(struct halo *halo, const struct network_settings *settings, enum buffer_kind kind, int level)
{
    struct geometry geometry = geometry_coarsen(&settings->geometry, level);
    halo->plan = plan_for(&geometry);
    const struct peers *peers = halo->peers = &halo->plan.sends;
    halo->bytes = sizeof(double) * peers_elements(peers);
    halo->outgoing = buffer_create(settings, kind, halo->bytes);
    halo->incoming = buffer_create(settings, kind, halo->bytes);
    halo->counts = memory_allocate(peers->count, sizeof(int));
    halo->remote_offsets = memory_allocate(peers->count, sizeof(int));
    for (int i = 0; i < peers->count; i++) {
        halo->counts[i] = peers->offsets[i + 1] - peers->offsets[i];
        buffer_fill(&halo->outgoing, sizeof(double) * peers->offsets[i], sizeof(double) * halo->counts[i]);
    }
}

void halo_destroy(struct halo *halo)
{
    memory_free(halo->counts);
    memory_free(halo->remote_offsets);
    buffer_destroy(&halo->outgoing);
    buffer_destroy(&halo->incoming);
    halo_plan_free(&halo->plan);
}
