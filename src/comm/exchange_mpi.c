#include "comm/exchange.h"

#include "base/fault.h"
#include "base/memory.h"
#include "comm/activity.h"
#include "comm/comm.h"
#include "comm/mpi_group.h"
#include "trace/trace.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct exchange {
    const struct peers *sends, *receives;
    MPI_Request *requests;
};

struct letter {
    int sender, count;
    int64_t *questions;
};

struct inbox {
    int count;
    struct letter *letters;
};

static void receive_any_letter(struct inbox *inbox)
{
    int arrived;
    MPI_Status status;
    if (node_activity.while_waiting)
        node_activity.while_waiting();
    MPI_Iprobe(MPI_ANY_SOURCE, TAG_QUESTIONS, comm_group(), &arrived, &status);
    if (!arrived)
        return;
    struct letter letter = {.sender = status.MPI_SOURCE};
    MPI_Get_count(&status, MPI_INT64_T, &letter.count);
    letter.questions = memory_allocate(letter.count, sizeof *letter.questions);
    MPI_Recv(letter.questions, letter.count, MPI_INT64_T, letter.sender, TAG_QUESTIONS, comm_group(),
             MPI_STATUS_IGNORE);
    inbox->letters = memory_resize(inbox->letters, inbox->count + 1, sizeof letter);
    inbox->letters[inbox->count++] = letter;
}

/* Nonblocking consensus (Hoefler, Siebert and Lumsdaine): a rank joins a barrier once its own letters have
   been received, and listens until the barrier is complete. Its cost does not grow with the rank count. */
static struct inbox trade_letters(const struct peers *asked, const int64_t *questions)
{
    MPI_Request *sends = memory_allocate(asked->count, sizeof(MPI_Request)), barrier = MPI_REQUEST_NULL;
    for (int i = 0; i < asked->count; i++)
        MPI_Issend(questions + asked->offsets[i], peers_share(asked, i), MPI_INT64_T, asked->ranks[i],
                   TAG_QUESTIONS, comm_group(), &sends[i]);

    struct inbox inbox = {.letters = memory_allocate(0, sizeof(struct letter))};
    for (int delivered = false; !delivered; MPI_Testall(asked->count, sends, &delivered, MPI_STATUSES_IGNORE))
        receive_any_letter(&inbox);
    MPI_Ibarrier(comm_group(), &barrier);
    for (int all_delivered = false; !all_delivered; MPI_Test(&barrier, &all_delivered, MPI_STATUS_IGNORE))
        receive_any_letter(&inbox);

    /* Nobody may send the next call's letters while another rank still listens for this one's. */
    MPI_Ibarrier(comm_group(), &barrier);
    comm_wait_all(1, &barrier);
    memory_free(sends);
    return inbox;
}

static int compare_senders(const void *left, const void *right)
{
    return ((const struct letter *)left)->sender - ((const struct letter *)right)->sender;
}

int64_t *exchange_requests(const struct peers *asked, const int64_t *questions, struct peers *requesters)
{
    trace_enter(REGION_FIND_NEIGHBOURS);
    activity_begin_wait(AWAITED_COLLECTIVE);
    struct inbox inbox = trade_letters(asked, questions);
    activity_end_wait();
    trace_leave();
    qsort(inbox.letters, inbox.count, sizeof *inbox.letters, compare_senders);

    *requesters = (struct peers){inbox.count, memory_allocate(inbox.count, sizeof(int)),
                                 memory_allocate(inbox.count + 1, sizeof(int32_t))};
    for (int i = 0; i < inbox.count; i++) {
        requesters->ranks[i] = inbox.letters[i].sender;
        if (__builtin_add_overflow(requesters->offsets[i], inbox.letters[i].count,
                                   &requesters->offsets[i + 1]))
            fault("the halo holds more than 2^31 values");
    }

    int64_t *received = memory_allocate(peers_elements(requesters), sizeof *received);
    for (int i = 0; i < inbox.count; i++) {
        memcpy(received + requesters->offsets[i], inbox.letters[i].questions,
               peers_share(requesters, i) * sizeof *received);
        memory_free(inbox.letters[i].questions);
    }
    memory_free(inbox.letters);
    return received;
}

struct exchange *exchange_create(const struct peers *sends, const struct peers *receives)
{
    struct exchange exchange = {sends, receives,
                                memory_allocate(sends->count + receives->count, sizeof(MPI_Request))};
    return memory_duplicate(&exchange, 1, sizeof exchange);
}

void exchange_destroy(struct exchange *exchange)
{
    memory_free(exchange->requests);
    memory_free(exchange);
}

/* Receives come first among the requests. */
static void record_request(const struct exchange *exchange, int request, bool complete)
{
    bool is_send = request >= exchange->receives->count;
    const struct peers *peers = is_send ? exchange->sends : exchange->receives;
    int peer = is_send ? request - exchange->receives->count : request;
    enum event_kind posted = is_send ? EVENT_SEND_POSTED : EVENT_RECEIVE_POSTED;
    enum event_kind completed = is_send ? EVENT_SEND_COMPLETE : EVENT_RECEIVE_COMPLETE;
    record_mpi(complete ? completed : posted,
               (struct traced_message){comm_launched_rank(peers->ranks[peer]), TAG_HALO, request,
                                       peers_share(peers, peer) * sizeof(double)});
}

static void enter_posting(const struct exchange *exchange, enum region region, int request)
{
    if (trace_is_on()) {
        record_enter(region);
        record_request(exchange, request, false);
    }
}

void exchange_start(struct exchange *exchange, const double *send, double *receive)
{
    const struct peers *from = exchange->receives, *to = exchange->sends;
    for (int i = 0; i < from->count; i++) {
        enter_posting(exchange, REGION_MPI_IRECV, i);
        MPI_Irecv(receive + from->offsets[i], peers_share(from, i), MPI_DOUBLE, from->ranks[i], TAG_HALO,
                  comm_group(), &exchange->requests[i]);
        trace_leave();
    }
    for (int i = 0; i < to->count; i++) {
        enter_posting(exchange, REGION_MPI_ISEND, from->count + i);
        MPI_Isend(send + to->offsets[i], peers_share(to, i), MPI_DOUBLE, to->ranks[i], TAG_HALO, comm_group(),
                  &exchange->requests[from->count + i]);
        trace_leave();
    }
}

void exchange_finish(struct exchange *exchange)
{
    int count = exchange->receives->count + exchange->sends->count;
    trace_enter(REGION_MPI_WAITALL);
    activity_begin_wait(AWAITED_HALO);
    comm_wait_all(count, exchange->requests);
    activity_end_wait();
    if (trace_is_on()) {
        for (int request = 0; request < count; request++)
            record_request(exchange, request, true);
        record_leave();
    }
}
