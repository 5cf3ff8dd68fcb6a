#include "probes/halo/halo.h"

#include "base/clock.h"
#include "probes/network/payload.h"
#include "probes/network/progress.h"
#include "probes/network/timings.h"

#include <stdio.h>
#include <string.h>

struct halo_table {
    struct table timings;
    struct team team;
    double end;
    int row_count; /* at the end */
};

/* The work to overlap lasts as long as the exchange alone, so full overlap would add nothing to the time. */
static void time_method(struct halo_table *table, struct halo *halo, int level)
{
    size_t bytes = (size_t)comm_max((double)halo->bytes);
    struct timing opening = {0};
    halo->method->open(halo);
    bool is_open = !was_refused(halo->comm, "to set it up", &opening);
    halo->work_seconds = 0;
    for (int overlapped = 0; overlapped < 2; overlapped++) {
        char name[32];
        snprintf(name, sizeof name, "level %d%s", level, overlapped ? " with work" : "");
        int rows_left = table->row_count - table->timings.count;
        struct timing *row = timings_add(&table->timings, "exchange", name, halo->method->name, bytes);
        double seconds = timing_allot(row, &table->team, table->end, rows_left);
        if (!is_open)
            memcpy(row->skipped, opening.skipped, sizeof row->skipped);
        else if (seconds > 0)
            timing_measure(row, &table->team, halo->comm,
                           &(struct operation){NULL, halo_exchange, NULL, halo_check, halo}, seconds);
        row->work_usec = *row->skipped ? 0 : 1e6 * halo->work_seconds;
        halo->work_seconds = *row->skipped ? 0 : 1e-6 * row->usec.median;
    }
    if (is_open)
        halo->method->close(halo);
}

static void allreduce(void *context)
{
    *(double *)context = comm_sum(1);
}

static void check_sum(void *context)
{
    if (*(double *)context != comm_size())
        payload_count_corrupted(comm_rank(), comm_rank(), sizeof(double));
}

void halo_run(const struct network_settings *settings, enum buffer_kind kind, double seconds,
              struct record *record)
{
    int method_count = kind == BUFFER_HOST ? HALO_METHOD_COUNT : 1;
    struct halo_table table = {.timings = {.schema = &halo_schema},
                               .team = team_of_all(settings),
                               .end = clock_seconds() + seconds,
                               .row_count = 2 * LEVELS * method_count + (kind == BUFFER_HOST)};
    struct halo halo = {.comm = tolerant_comm(true, comm_rank())};
    if (kind == BUFFER_HOST) {
        double sum;
        timing_measure(timings_add(&table.timings, "allreduce", "allreduce", "collective", sizeof sum),
                       &table.team, halo.comm, &(struct operation){NULL, allreduce, NULL, check_sum, &sum},
                       seconds / table.row_count);
    }
    for (int level = 0; level < LEVELS; level++) {
        halo_create(&halo, settings, kind, level);
        for (halo.method = halo_methods; halo.method < halo_methods + method_count; halo.method++)
            time_method(&table, &halo, level);
        halo_destroy(&halo);
        progress_show((level + 1.0) / LEVELS);
    }
    MPI_Comm_free(&halo.comm);
    timings_publish(&table.timings, kind, record);
}
