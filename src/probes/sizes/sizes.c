#include "probes/sizes/sizes.h"

#include "base/clock.h"
#include "probes/network/channel.h"
#include "probes/network/progress.h"

#include <math.h>

#define STEPS_SHARE 0.8

/* A point takes at least three windows in one direction and three in both. New buffers and the checks take
   about as long again. */
enum { MAX_REFINED_POINTS = 16, LEAST_WINDOWS_PER_POINT = 18 };

enum { FIRST_CAPACITY = 4096, QUICK_WINDOW_BYTES = 16 << 20, MAX_WINDOW_BYTES = 256 << 20 };

/* Each message in flight needs a buffer, so large ones are fewer. */
static int window_for(const struct network_settings *settings, size_t bytes)
{
    double room = fmin(MAX_WINDOW_BYTES, (double)largest_message_bytes(settings));
    return (int)fmax(1, fmin(STREAM_WINDOW, room / fmax(1, (double)bytes)));
}

/* The first size is measured whatever it costs, so a large one has only as many in flight as there is time
   for. Each costs about twice what the first round trip with new buffers does. */
static int first_window(struct channel *channel, size_t bytes, double seconds)
{
    double start = clock_seconds(), window = window_for(channel->team.settings, bytes);
    if (window * (double)bytes <= QUICK_WINDOW_BYTES)
        return (int)window;
    channel_probe(channel, TRANSFER_ONE_WAY, bytes);
    window = fmax(1, fmin(window, seconds / (clock_seconds() - start) / 2));
    team_share(&channel->team, &window, 1);
    return (int)window;
}

static void add_point(struct channel *channel, struct size_curve *curve, size_t bytes, bool refined,
                      double seconds)
{
    struct size_point point = {curve->from,
                               curve->to,
                               channel->outgoing.kind,
                               bytes,
                               .window = channel->window,
                               .refined = refined,
                               .stopped = STOPPED_NOT};
    point.one_way_usec = channel_sample(channel, TRANSFER_ONE_WAY, bytes, 0.2 * seconds).usec;
    struct statistics stream = channel_sample(channel, TRANSFER_STREAM, bytes, 0.4 * seconds).usec;
    struct statistics both_ways = channel_sample(channel, TRANSFER_BOTH_WAYS, bytes, 0.4 * seconds).usec;
    double window_bytes = (double)bytes * point.window;
    curve->best_MBps = fmax(curve->best_MBps, fmax(window_bytes, point.window) / stream.min);
    point.stream_MBps = window_bytes / stream.median;
    point.bidirectional_MBps = 2 * window_bytes / both_ways.median;
    int place = curve->count++;
    for (; place > 0 && curve->points[place - 1].bytes > bytes; place--)
        curve->points[place] = curve->points[place - 1];
    curve->points[place] = point;
}

/* The leader's answer, on both ranks. The first size is always measured. */
static bool has_time_for(const struct channel *channel, const struct size_curve *curve, size_t bytes,
                         double end)
{
    double megabytes = 1e-6 * (double)bytes * window_for(channel->team.settings, bytes);
    double fits =
        curve->count == 0 || clock_seconds() + LEAST_WINDOWS_PER_POINT * megabytes / curve->best_MBps < end;
    team_share(&channel->team, &fits, 1);
    return fits > 0;
}

static void step_through_sizes(struct channel *channel, struct size_curve *curve, double seconds)
{
    const struct network_settings *settings = channel->team.settings;
    double end = clock_seconds() + seconds;
    for (size_t bytes = settings->least_bytes;; bytes = next_size(settings, bytes)) {
        bool has_room = curve->count == 0 || bytes <= largest_message_bytes(settings);
        if (!has_room || !(settings->takes_every_size || has_time_for(channel, curve, bytes, end))) {
            curve->points[curve->count - 1].stopped = has_room ? STOPPED_BY_TIME : STOPPED_BY_MEMORY;
            curve->points[curve->count - 1].stopped_at_bytes = bytes;
            return;
        }
        /* Large sizes need most of the time, so each step leaves enough for those above it. */
        int steps_left = sizes_from(settings, bytes);
        channel->window = curve->count == 0 ? first_window(channel, bytes, end - clock_seconds())
                                            : window_for(settings, bytes);
        add_point(channel, curve, bytes, false, (end - clock_seconds()) / (2 * steps_left));
        progress_show(curve->count / (curve->count + steps_left - 1.0));
        if (steps_left == 1)
            return;
    }
}

static void refine(struct channel *channel, struct size_curve *curve, double end)
{
    for (int left = MAX_REFINED_POINTS; left > 0; left--) {
        double bytes = channel->team.leads ? (double)size_curve_refine(curve->points, curve->count) : 0;
        team_share(&channel->team, &bytes, 1);
        if (bytes == 0 || !has_time_for(channel, curve, (size_t)bytes, end))
            return;
        channel->window = window_for(channel->team.settings, (size_t)bytes);
        add_point(channel, curve, (size_t)bytes, true, (end - clock_seconds()) / left);
    }
}

static void measure_pair(const struct network_settings *settings, enum buffer_kind kind, double seconds,
                         struct size_curve *curve)
{
    if (comm_rank() == curve->from || comm_rank() == curve->to) {
        double end = clock_seconds() + seconds;
        struct channel channel = channel_create(settings, kind, FIRST_CAPACITY);
        channel.team = team_of_pair(settings, curve->from, curve->to);
        step_through_sizes(&channel, curve, settings->brief ? seconds : STEPS_SHARE * seconds);
        if (!settings->brief)
            refine(&channel, curve, end);
        channel_destroy(&channel);
    }
    sleep_until_all(0);
    comm_broadcast_from(curve->from, curve, sizeof *curve);
}

void sizes_run(const struct network_settings *settings, enum buffer_kind kind, double seconds,
               struct record *record)
{
    struct size_curve curves[2];
    int count = 0;
    if (settings->between[0] != settings->between[1])
        curves[count++] = (struct size_curve){.from = settings->between[0], .to = settings->between[1]};
    else
        for (int same_node = 0; same_node < 2; same_node++) {
            int partner = nearest_rank(same_node);
            if (partner > 0)
                curves[count++] = (struct size_curve){.to = partner};
        }
    for (struct size_curve *curve = curves; curve < curves + count; curve++) {
        measure_pair(settings, kind, seconds / count, curve);
        if (publish_begin()) {
            for (int i = 0; i < curve->count; i++)
                table_add(tables_get(&record->tables, &sweep_schema), &curve->points[i]);
            publish_end();
        }
    }
}
