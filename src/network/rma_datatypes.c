/* Put into layouts that a datatype describes. */
#include "network/rma.h"

#include "network/payload.h"

#include <string.h>

static MPI_Datatype committed(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

static MPI_Datatype contiguous(int bytes)
{
    MPI_Datatype type;
    MPI_Type_contiguous(bytes, MPI_BYTE, &type);
    return committed(type);
}

/* Every other word, like the x face of a box. */
static MPI_Datatype strided(int bytes)
{
    MPI_Datatype type;
    MPI_Type_vector(bytes / 8, 8, 16, MPI_BYTE, &type);
    return committed(type);
}

/* Records of short and long runs. */
static MPI_Datatype mixed(int bytes)
{
    MPI_Datatype record, type;
    MPI_Type_indexed(4, (int[]){4, 8, 52, 192}, (int[]){0, 8, 32, 128}, MPI_BYTE, &record);
    MPI_Type_contiguous(bytes / 256, record, &type);
    MPI_Type_free(&record);
    return committed(type);
}

static void put_with_layout(void *context)
{
    struct rma *rma = context;
    rma_open(rma);
    if (rma->is_origin)
        MPI_Put(rma->outgoing, rma->bytes, MPI_BYTE, rma->peer, 0, 1, rma->layout, rma->window);
    rma_close(rma);
}

static void check_layout(struct rma *rma)
{
    if (!rma->is_target)
        return;
    MPI_Pack(rma->base, 1, rma->layout, rma->incoming, RMA_CAPACITY, &(int){0}, rma->comm);
    payload_check(rma->incoming, rma->bytes, rma->world_peer);
    memset(rma->base, 0, 2 * (size_t)rma->bytes);
}

const struct rma_measurement rma_datatypes[] = {
    {"put, contiguous",
     FENCE,
     {16384},
     .timed = put_with_layout,
     .check = check_layout,
     .layout = contiguous},
    {"put, strided", FENCE, {16384}, .timed = put_with_layout, .check = check_layout, .layout = strided},
    {"put, mixed", FENCE, {16384}, .timed = put_with_layout, .check = check_layout, .layout = mixed},
    {0},
};
