#include "probes/network/channel.h"

#include "base/clock.h"
#include "probes/network/span.h"
#include "trace/trace.h"

enum { CACHE_LINE_BYTES = 64, PIECE_BYTES = 1 << 30 };

MPI_Datatype type_of_many_bytes(size_t bytes)
{
    static size_t known_bytes;
    static MPI_Datatype known;
    if (bytes == known_bytes)
        return known;
    if (known_bytes > 0)
        MPI_Type_free(&known);
    MPI_Datatype piece;
    MPI_Type_contiguous(PIECE_BYTES, MPI_BYTE, &piece);
    int pieces = (int)(bytes / PIECE_BYTES), rest = (int)(bytes % PIECE_BYTES);
    MPI_Type_create_struct(2, (int[]){pieces, rest}, (MPI_Aint[]){0, (MPI_Aint)bytes - rest},
                           (MPI_Datatype[]){piece, MPI_BYTE}, &known);
    MPI_Type_commit(&known);
    MPI_Type_free(&piece);
    known_bytes = bytes;
    return known;
}

static void send_one(struct channel *channel)
{
    buffer_stage_out(&channel->outgoing, channel->bytes);
    struct span span = span_of(channel->bytes);
    trace_enter(REGION_MPI_SEND);
    trace_message(EVENT_SEND, channel->team.partner, TAG_PAYLOAD, channel->bytes);
    MPI_Send(channel->outgoing.data, span.count, span.type, channel->team.partner, TAG_PAYLOAD, comm_group());
    trace_leave();
}

static void receive_one(struct channel *channel)
{
    struct span span = span_of(channel->bytes);
    trace_enter(REGION_MPI_RECV);
    MPI_Recv(channel->incoming.data, span.count, span.type, channel->team.partner, TAG_PAYLOAD, comm_group(),
             MPI_STATUS_IGNORE);
    trace_message(EVENT_RECEIVE, channel->team.partner, TAG_PAYLOAD, channel->bytes);
    trace_leave();
    buffer_stage_in(&channel->incoming, channel->bytes);
    channel->has_received = true;
}

static void reply(const struct channel *channel)
{
    (channel->team.leads ? await_rank : signal_rank)(channel->team.partner);
}

static size_t slot_bytes(const struct channel *channel)
{
    return (channel->bytes + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES * CACHE_LINE_BYTES;
}

/* MPI forbids any other use of a pending receive's buffer, so each message has its own. */
static void move_window(struct channel *channel, bool sends, bool receives)
{
    MPI_Request requests[2 * STREAM_WINDOW];
    struct span span = span_of(channel->bytes);
    int count = 0, partner = channel->team.partner;
    size_t slot = slot_bytes(channel);
    bool is_staged = channel->outgoing.kind == BUFFER_GPU_STAGED;
    for (int i = 0; i < channel->in_flight && receives; i++)
        MPI_Irecv((char *)channel->incoming.data + i * slot, span.count, span.type, partner, TAG_PAYLOAD,
                  comm_group(), &requests[count++]);
    for (int i = 0; i < channel->in_flight && sends; i++) {
        if (is_staged)
            buffer_download(&channel->outgoing, i * slot, channel->bytes);
        MPI_Isend((char *)channel->outgoing.data + i * slot, span.count, span.type, partner, TAG_PAYLOAD,
                  comm_group(), &requests[count++]);
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < channel->in_flight && receives && is_staged; i++)
        buffer_upload(&channel->incoming, i * slot, channel->bytes);
    channel->has_received = receives;
}

static void plain_send(void *context)
{
    struct channel *channel = context;
    (channel->team.leads ? send_one : receive_one)(channel);
}

static void confirmed_send(void *context)
{
    plain_send(context);
    reply(context);
}

static void ping_pong(void *context)
{
    struct channel *channel = context;
    plain_send(channel);
    (channel->team.leads ? receive_one : send_one)(channel);
}

static void stream(void *context)
{
    struct channel *channel = context;
    move_window(channel, channel->team.leads, !channel->team.leads);
    reply(channel);
}

static void both_ways(void *context)
{
    move_window(context, true, true);
}

static size_t used_bytes(const struct channel *channel)
{
    return (channel->in_flight - 1) * slot_bytes(channel) + channel->bytes;
}

static void check(void *context)
{
    struct channel *channel = context;
    if (!channel->has_received)
        return;
    size_t slot = slot_bytes(channel);
    buffer_download(&channel->incoming, 0, used_bytes(channel));
    for (int i = 0; i < channel->in_flight; i++)
        payload_check_from(i * slot, (char *)channel->incoming.host + i * slot, channel->bytes,
                           channel->team.partner);
    buffer_upload(&channel->incoming, 0, used_bytes(channel));
    channel->has_received = false;
}

static const struct {
    step_function *run;
    double share; /* of its time that is reported */
    bool has_window;
} transfers[] = {
    [TRANSFER_SEND] = {plain_send, 1, false},     [TRANSFER_CONFIRMED] = {confirmed_send, 1, false},
    [TRANSFER_ONE_WAY] = {ping_pong, 0.5, false}, [TRANSFER_STREAM] = {stream, 1, true},
    [TRANSFER_BOTH_WAYS] = {both_ways, 1, true},
};

static void prepare(struct channel *channel, enum transfer transfer, size_t bytes)
{
    channel->bytes = bytes;
    channel->in_flight = transfers[transfer].has_window ? channel->window : 1;
    buffer_reserve(&channel->outgoing, used_bytes(channel));
    buffer_reserve(&channel->incoming, used_bytes(channel));
}

struct channel channel_create(const struct network_settings *settings, enum buffer_kind kind, size_t capacity)
{
    return (struct channel){.outgoing = buffer_create(settings, kind, capacity),
                            .incoming = buffer_create(settings, kind, capacity)};
}

void channel_destroy(struct channel *channel)
{
    buffer_destroy(&channel->outgoing);
    buffer_destroy(&channel->incoming);
}

struct samples channel_sample(struct channel *channel, enum transfer transfer, size_t bytes, double seconds)
{
    double end = clock_seconds() + seconds;
    prepare(channel, transfer, bytes);
    struct operation operation = {.timed = transfers[transfer].run, .check = check, .context = channel};
    /* A trace cannot look inside the samples, so it gets one message more, which is not timed. */
    if (trace_is_on())
        plain_send(channel);
    struct samples samples = sample(&channel->team, &operation, end - clock_seconds());
    samples.usec = statistics_scaled(samples.usec, transfers[transfer].share);
    samples.queued_usec *= transfers[transfer].share;
    return samples;
}

double channel_probe(struct channel *channel, enum transfer transfer, size_t bytes)
{
    prepare(channel, transfer, bytes);
    double start = clock_seconds();
    transfers[transfer].run(channel);
    double seconds = clock_seconds() - start;
    team_share(&channel->team, &seconds, 1);
    check(channel);
    return seconds;
}
