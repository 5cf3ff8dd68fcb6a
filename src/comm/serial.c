/* comm.h, exchange.h and post.h for a build without MPI: one rank, with no neighbours. */
#include "comm/comm.h"
#include "comm/exchange.h"
#include "comm/post.h"

#include "base/fault.h"
#include "base/memory.h"

#include <string.h>
#include <sys/utsname.h>

static struct utsname system_names = {.nodename = "this host"};

bool comm_start_library(bool wants_threads)
{
    uname(&system_names);
    return wants_threads;
}

void comm_find_nodes(void) {}

void comm_stop(void) {}

void comm_abort(int exit_code)
{
    abrupt_exit(exit_code);
}

int comm_rank(void)
{
    return 0;
}

int comm_size(void)
{
    return 1;
}

int comm_node_rank(void)
{
    return 0;
}

int comm_node_size(void)
{
    return 1;
}

const char *comm_host_name(void)
{
    return system_names.nodename;
}

void comm_set_solo(bool solo)
{
    (void)solo;
}

void comm_set_by_host(bool by_host)
{
    (void)by_host;
}

const char *comm_library(void)
{
    return "none";
}

enum support comm_device_buffer_support(enum gpu_vendor vendor)
{
    (void)vendor;
    return SUPPORT_NO;
}

void comm_barrier(void) {}

void comm_job_barrier(void) {}

void comm_leave_out(bool is_idle)
{
    (void)is_idle;
}

void comm_rejoin(void) {}

int comm_launched_rank(int rank)
{
    return rank;
}

double comm_sum(double value)
{
    return value;
}

double comm_min(double value)
{
    return value;
}

double comm_max(double value)
{
    return value;
}

int64_t comm_sum_count(int64_t count)
{
    return count;
}

void comm_broadcast_from(int root, void *data, size_t bytes)
{
    (void)root, (void)data, (void)bytes;
}

void comm_gather(const void *record, size_t bytes, void *all)
{
    memcpy(all, record, bytes);
}

void comm_node_allgather(const void *record, size_t bytes, void *all)
{
    memcpy(all, record, bytes);
}

void comm_list_host_leaders(int *leaders)
{
    leaders[0] = 0;
}

void comm_hand_to_first(int sender, void *data, size_t bytes)
{
    (void)sender, (void)data, (void)bytes;
}

int64_t comm_clock_offset_nanoseconds(void)
{
    return 0;
}

int64_t *exchange_requests(const struct peers *asked, const int64_t *questions, struct peers *requesters)
{
    (void)asked, (void)questions;
    *requesters = (struct peers){.offsets = memory_allocate(1, sizeof(int32_t))};
    return NULL;
}

struct exchange *exchange_create(const struct peers *sends, const struct peers *receives)
{
    (void)sends, (void)receives;
    return NULL;
}

void exchange_destroy(struct exchange *exchange)
{
    (void)exchange;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the MPI version writes to it. */
void exchange_start(struct exchange *exchange, const double *send, double *receive)
{
    (void)exchange, (void)send, (void)receive;
}

void exchange_finish(struct exchange *exchange)
{
    (void)exchange;
}

static struct letter unread; /* a rank that writes to itself waits for the answer */
static bool last_vote;

void post_send(int rank, int kind, const void *content, size_t bytes)
{
    unread = (struct letter){rank, kind, memory_duplicate(content ? content : "", bytes, 1), bytes};
}

void post_send_watched(int kind, const void *content, size_t bytes)
{
    post_send(0, kind, content, bytes);
}

bool post_is_taken(void)
{
    return !unread.content;
}

bool post_receive(struct letter *letter)
{
    *letter = unread;
    unread.content = NULL;
    return letter->content;
}

void post_begin_meeting(bool vote)
{
    last_vote = vote;
}

bool post_meeting_is_over(bool *is_unanimous)
{
    if (is_unanimous)
        *is_unanimous = last_vote;
    last_vote = false;
    return true;
}

void post_set_meetings_apart(void) {}

void *post_gather_at_ends(const void *record, size_t bytes)
{
    return memory_duplicate(record, 1, bytes);
}

const char *post_host_by_launcher(int rank)
{
    (void)rank;
    return system_names.nodename;
}
