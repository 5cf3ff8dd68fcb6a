#include "network/refusal.h"

#include <stdio.h>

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
