#include "probes/network/timings.h"

#include "base/clock.h"

#include <math.h>
#include <stdio.h>

#define OVERTIME_SECONDS 3.0

static int noted_class = MPI_SUCCESS;

/* NOLINTBEGIN(readability-non-const-parameter): MPI fixes the signatures. */
static void note_on_comm(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    if (noted_class == MPI_SUCCESS)
        MPI_Error_class(*code, &noted_class);
}

static void note_on_window(MPI_Win *window, int *code, ...)
{
    (void)window;
    note_on_comm(NULL, code);
}
/* NOLINTEND(readability-non-const-parameter) */

MPI_Comm tolerant_comm(bool member, int key)
{
    MPI_Comm comm;
    MPI_Comm_split(comm_group(), member ? 0 : MPI_UNDEFINED, key, &comm);
    if (member) {
        MPI_Errhandler handler;
        MPI_Comm_create_errhandler(note_on_comm, &handler);
        MPI_Comm_set_errhandler(comm, handler);
        MPI_Errhandler_free(&handler);
    }
    return comm;
}

MPI_Win tolerant_window(MPI_Comm comm, size_t bytes, void *base_pointer)
{
    MPI_Win window;
    /* Unless each size is a multiple of 16, MPICH 4.0 puts data beside where the window's owner finds it. */
    MPI_Aint padded_bytes = (MPI_Aint)(bytes + 15) / 16 * 16;
    int code = MPI_Win_allocate(padded_bytes, 1, MPI_INFO_NULL, comm, base_pointer, &window);
    if (code != MPI_SUCCESS) {
        note_on_comm(NULL, &code);
        return MPI_WIN_NULL;
    }
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(note_on_window, &handler);
    MPI_Win_set_errhandler(window, handler);
    MPI_Errhandler_free(&handler);
    return window;
}

bool was_refused(MPI_Comm comm, const char *what, struct timing *row)
{
    int own = noted_class, worst = own, length;
    MPI_Allreduce(&own, &worst, 1, MPI_INT, MPI_MAX, comm);
    noted_class = MPI_SUCCESS;
    if (worst == MPI_SUCCESS)
        return false;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(worst, text, &length);
    snprintf(row->skipped, sizeof row->skipped, "the MPI library refused %.30s: %.100s", what, text);
    return true;
}

struct timing *timings_add(struct table *timings, const char *group, const char *name, const char *sync,
                           size_t bytes)
{
    struct timing *row = table_add(timings, &(struct timing){.bytes = bytes, .usec = no_times});
    snprintf(row->group, sizeof row->group, "%s", group);
    snprintf(row->name, sizeof row->name, "%s", name);
    snprintf(row->sync, sizeof row->sync, "%s", sync);
    return row;
}

void timing_measure(struct timing *row, const struct team *team, MPI_Comm comm,
                    const struct operation *operation, double seconds)
{
    double end = clock_seconds() + seconds;
    operation_run_once(operation);
    if (was_refused(comm, "it", row))
        return;
    struct samples samples = sample(team, operation, end - clock_seconds());
    if (was_refused(comm, "it", row))
        return;
    row->usec = samples.usec;
    row->late_starts = samples.late_starts;
}

double timing_allot(struct timing *row, const struct team *team, double end, int rows_left)
{
    double left = end - clock_seconds(),
           seconds = left < -OVERTIME_SECONDS ? 0 : fmax(left / rows_left, 1e-6);
    team_share(team, &seconds, 1);
    if (seconds == 0)
        snprintf(row->skipped, sizeof row->skipped, "no time was left; see --net-time");
    return seconds;
}

void timings_publish(struct table *timings, enum buffer_kind kind, struct record *record)
{
    if (publish_begin()) {
        struct table *table = tables_get(&record->tables, timings->schema);
        for (int i = 0; i < timings->count; i++) {
            struct timing *row = table_add(table, table_row(timings, i));
            row->buffers = kind;
        }
        publish_end();
    }
    table_free(timings);
}
