/* The ranks of the job, and what they do together. A build without MPI has one rank.
   An MPI error is a fault. Functions from comm_barrier on are collective. */
#pragma once

#include "base/message.h"

#include <stddef.h>
#include <stdint.h>

/* Until then the process is rank 0 of 1, and may reduce doubles, broadcast and agree with itself. */
void comm_start(void);
void comm_stop(void);

/* The two halves of comm_start. The first sends no message, and says whether any thread may call MPI, which
   it asks for only if wanted, since that slows the timed calls in many libraries. */
bool comm_start_library(bool wants_threads);
void comm_find_nodes(void);

/* Ends every rank, whatever it is doing, and has the launcher return this code. Any thread may call this, but
   only the main one the collective functions. If MPI fails to abort, this rank exits, for the launcher to
   see. */
void comm_abort(int exit_code) __attribute__((noreturn));

int comm_rank(void);
int comm_size(void);
int comm_node_rank(void); /* among the ranks that share this node's memory */
int comm_node_size(void);
const char *comm_host_name(void);

/* While set, each rank is a job of its own: rank 0 of 1. The comm_node_ functions are not affected. */
void comm_set_solo(bool solo);

/* Likewise, the ranks of a node that have the same host name are a job of their own. The first call is
   collective. */
void comm_set_by_host(bool by_host);

/* The MPI library's name and version in one line, or "none". Needs no comm_start. */
const char *comm_library(void);

enum gpu_vendor { GPU_VENDOR_NONE, GPU_VENDOR_AMD, GPU_VENDOR_NVIDIA, GPU_VENDOR_EMULATED };
enum support { SUPPORT_UNKNOWN, SUPPORT_NO, SUPPORT_YES };

/* Whether the MPI library says that it can send from and receive into that vendor's device memory. */
enum support comm_device_buffer_support(enum gpu_vendor vendor);

void comm_barrier(void);

/* Of all the job's ranks, solo or not. */
void comm_job_barrier(void);

/* Until comm_rejoin, the ranks that are not idle are the whole job, numbered in their order without gaps. The
   idle ones call comm_rejoin at once, and sleep in it. */
void comm_leave_out(bool is_idle);
void comm_rejoin(void);
int comm_launched_rank(int rank); /* the launcher's number for a rank of the job; not collective */

double comm_sum(double value);
double comm_min(double value);
double comm_max(double value); /* NaN if any rank's value is */
int64_t comm_sum_count(int64_t count);
void comm_broadcast(void *data, size_t bytes); /* from rank 0 */
void comm_broadcast_from(int root, void *data, size_t bytes);

/* `all` holds one record for each rank, in rank order. comm_gather fills it on rank 0 only. */
void comm_gather(const void *record, size_t bytes, void *all);
void comm_node_allgather(const void *record, size_t bytes, void *all);
void *comm_gather_new(const void *record, size_t bytes); /* for memory_free; NULL but on rank 0 */

/* For each rank, the lowest one on its host. */
void comm_list_host_leaders(int *leaders);

/* Copies the sender's data over rank 0's. Only those two need call it. */
void comm_hand_to_first(int sender, void *data, size_t bytes);

/* What to add to this rank's clock_nanoseconds to get rank 0's. Exactly 0 where both read the same clock. */
int64_t comm_clock_offset_nanoseconds(void);

/* True if every rank is ok. Otherwise every rank gets the lowest failing rank's message, for one to print. */
bool comm_agree(bool ok, struct message *why);

/* Rank 0 prints the reason, which the ranks must have agreed on. Returns the exit code. */
int comm_fail(int exit_code, const struct message *why);
