/* A job's trace in the Chrome trace format. */
#include "profile/job_trace.h"

#include "base/memory.h"
#include "comm/comm.h"
#include "results/json_tree.h"

#include <inttypes.h>

enum { PIECE_EVENTS = 16384 };

struct printer {
    const struct job_trace *trace;
    const struct rank_set *listed;
    FILE *out;
    int rank;
    int64_t *sent, *received; /* messages so far, by peer */
};

static void print_name(const struct printer *printer, const char *what, int location, const char *name)
{
    json_t *text = tree_text(name);
    fprintf(printer->out,
            ",\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"name\":\"%s\",\"args\":{\"name\":", printer->rank,
            location, what);
    json_dumpf(text, printer->out, JSON_ENCODE_ANY);
    fputs("}}", printer->out);
    json_decref(text);
}

static void print_names(const struct printer *printer)
{
    const struct traced_rank *rank = &printer->trace->ranks[printer->rank];
    struct message name;
    message_set(&name, "MPI Rank %d on %s", printer->rank, rank->host);
    print_name(printer, "process_name", 0, name.text);
    for (int location = 0; location < location_count(rank); location++) {
        name = location_name(rank, location);
        print_name(printer, "thread_name", location, name.text);
    }
}

/* Leaves the object open. */
static void begin_event(const struct printer *printer, const struct event *event, char phase)
{
    const struct traced_rank *rank = &printer->trace->ranks[printer->rank];
    int64_t nanoseconds = corrected_nanoseconds(rank, event->nanoseconds) - printer->trace->first_nanoseconds;
    fprintf(printer->out, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRId64 ".%03d", phase,
            printer->rank, location_index(rank, event), nanoseconds / 1000, (int)(nanoseconds % 1000));
}

/* Messages between two ranks keep their order, so both ends arrive at the same number for one. */
static void print_message_end(const struct printer *printer, const struct event *event)
{
    bool is_send = is_departure(event->kind);
    uint64_t ranks = comm_size(), earlier = (is_send ? printer->sent : printer->received)[event->peer]++;
    uint64_t sender = is_send ? printer->rank : event->peer, receiver = is_send ? event->peer : printer->rank;
    begin_event(printer, event, is_send ? 's' : 'f');
    fprintf(printer->out, ",\"cat\":\"MPI\",\"name\":\"message\",\"id\":\"0x%" PRIx64 "\",",
            (earlier * ranks + sender) * ranks + receiver);
    if (is_send)
        fprintf(printer->out, "\"args\":{\"bytes\":%" PRIu32 "}}", event->bytes);
    else
        fputs("\"bp\":\"e\"}", printer->out);
}

static void print_event(const struct printer *printer, const struct event *event)
{
    if (event->kind == EVENT_ENTER) {
        begin_event(printer, event, 'B');
        fprintf(printer->out, ",\"name\":\"%s\"}", REGIONS[event->region].name);
    } else if (event->kind == EVENT_LEAVE) {
        begin_event(printer, event, 'E');
        fputc('}', printer->out);
    } else if ((is_departure(event->kind) || is_arrival(event->kind)) &&
               rank_set_has(printer->listed, event->peer)) {
        print_message_end(printer, event);
    }
}

static int64_t piece_length(int64_t first, int64_t count)
{
    return count - first < PIECE_EVENTS ? count - first : PIECE_EVENTS;
}

static void print_rank(const struct job_trace *trace, const struct rank_set *listed, int rank, FILE *out)
{
    struct printer printer = {trace,
                              listed,
                              out,
                              rank,
                              memory_allocate(comm_size(), sizeof(int64_t)),
                              memory_allocate(comm_size(), sizeof(int64_t))};
    struct event *fetched = memory_allocate(PIECE_EVENTS, sizeof *fetched);
    print_names(&printer);
    for (int64_t first = 0, count = trace->ranks[rank].event_count; first < count; first += PIECE_EVENTS) {
        struct event *piece = rank == 0 ? trace->events + first : fetched;
        comm_hand_to_first(rank, piece, piece_length(first, count) * sizeof *piece);
        for (int64_t i = 0; i < piece_length(first, count); i++)
            print_event(&printer, &piece[i]);
    }
    memory_free(fetched);
    memory_free(printer.sent);
    memory_free(printer.received);
}

void chrome_trace_print(const struct job_trace *trace, const struct rank_set *listed, FILE *out)
{
    if (comm_rank() > 0) {
        int64_t count = rank_set_has(listed, comm_rank()) ? trace->own.event_count : 0;
        for (int64_t first = 0; first < count; first += PIECE_EVENTS)
            comm_hand_to_first(comm_rank(), trace->events + first,
                               piece_length(first, count) * sizeof(struct event));
        return;
    }
    /* Every event then follows a comma. */
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
          "{\"ph\":\"M\",\"pid\":0,\"tid\":0,\"name\":\"process_sort_index\",\"args\":{\"sort_index\":0}}",
          out);
    for (int rank = 0; rank < comm_size(); rank++)
        if (rank_set_has(listed, rank))
            print_rank(trace, listed, rank, out);
    fputs("\n]}\n", out);
}
