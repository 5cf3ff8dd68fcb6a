#include "probes/links/links.h"

enum { FIRST_PROBE_BYTES = 64 << 10, LEAST_LARGE_SENDS = 8 };

struct link_meter link_meter_create(const struct network_settings *settings, const struct layout *layout,
                                    enum buffer_kind kind, size_t large_bytes)
{
    return (struct link_meter){.settings = settings,
                               .layout = layout,
                               .channel = channel_create(settings, kind, large_bytes + SMALL_MESSAGE_BYTES),
                               .large_bytes = large_bytes};
}

void link_meter_destroy(struct link_meter *meter)
{
    channel_destroy(&meter->channel);
}

/* On a very slow link one message of the planned size could hold up the job, so the size works its way up.
   The wait for a probe's reply does not count, or a slow way back would shrink this direction's message. */
static size_t affordable_bytes(struct link_meter *meter, double seconds, double reply_usec)
{
    if (meter->settings->link_bytes)
        return meter->large_bytes;
    double limit = seconds / (4 * LEAST_LARGE_SENDS) + 1.5e-6 * fmax(reply_usec, 0);
    team_share(&meter->channel.team, &limit, 1);
    for (size_t bytes = FIRST_PROBE_BYTES; bytes < meter->large_bytes; bytes *= 4)
        /* A first try may pay for connecting or for registering memory. */
        for (int tries = 1; channel_probe(&meter->channel, TRANSFER_CONFIRMED, bytes) > limit; tries++)
            if (tries == 2)
                return bytes;
    return meter->large_bytes;
}

struct link link_meter_measure(struct link_meter *meter, int from, int to, double seconds)
{
    struct channel *channel = &meter->channel;
    channel->team = team_of_pair(meter->settings, from, to);
    team_share(&channel->team, &seconds, 1);
    const int *host_of = meter->layout->host_of;
    struct link link = {.from = from, .to = to, .same_node = host_of[from] == host_of[to]};
    struct samples samples[FIGURE_COUNT];
    samples[FIGURE_ONE_WAY] = channel_sample(channel, TRANSFER_ONE_WAY, SMALL_MESSAGE_BYTES, 0.2 * seconds);
    samples[FIGURE_SEND] = channel_sample(channel, TRANSFER_SEND, SMALL_MESSAGE_BYTES, 0.1 * seconds);
    double reply_usec = 2 * samples[FIGURE_ONE_WAY].usec.median - samples[FIGURE_SEND].usec.median;
    link.large_bytes = affordable_bytes(meter, 0.6 * seconds, reply_usec);
    link.is_shortened = link.large_bytes < meter->large_bytes;
    samples[FIGURE_LARGE] = channel_sample(channel, TRANSFER_SEND, link.large_bytes, 0.6 * seconds);

    double own[FIGURE_COUNT], partners[FIGURE_COUNT];
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        own[figure] = samples[figure].queued_usec;
    team_swap(&channel->team, own, partners, FIGURE_COUNT);
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        link.usec[figure] = samples[figure].usec;
        link.queued_usec[figure] = own[figure] + partners[figure];
    }
    return link;
}
