#include "results/network.h"

#include <math.h>

const char *const buffer_kind_names[] = {
    [BUFFER_HOST] = "host", [BUFFER_GPU] = "gpu", [BUFFER_GPU_STAGED] = "gpu-staged", NULL};
const char *const link_class_names[] = {
    [BETWEEN_NODES] = "between nodes", [WITHIN_NODE] = "within a node", NULL};
static const char *const verdict_names[] = {[LINKS_PASSED] = "passed",
                                            [LINKS_UNJUDGED] = "unjudged",
                                            [LINKS_SLOW_PAIR] = "slow_pair",
                                            [LINKS_SLOW] = "slow",
                                            NULL};
static const char *const reason_names[] = {[UNJUDGED_NO_TIME] = "no_time",
                                           [UNJUDGED_OTHER_WORK] = "other_work",
                                           [UNJUDGED_NO_DEVICE] = "no_device",
                                           NULL};
static const char *const cause_names[] = {[CAUSE_LINK] = "link",
                                          [CAUSE_HOST_PAIR] = "host_pair",
                                          [CAUSE_RANK] = "rank",
                                          [CAUSE_HOST] = "host",
                                          NULL};
static const char *const stop_names[] = {[STOPPED_BY_TIME] = "time", [STOPPED_BY_MEMORY] = "memory", NULL};
static const char *const busiest_names[] = {
    [BUSIEST_PROCESS] = "process", [BUSIEST_INTERRUPT] = "interrupt", NULL};

const struct statistics no_times = {0, NAN, NAN, NAN, NAN, NAN, NAN, NAN};

/* Each list of columns below first says what ROW is. */
#define AT(member) COLUMN(ROW, member)
#define CONDITION .is_condition = true
#define IF_KNOWN .presence = PRESENT_IF_KNOWN
#define IF_NONZERO .presence = PRESENT_IF_NONZERO

// clang-format off
#define BUFFERS {AT(buffers), "buffers", CONDITION, .words = buffer_kind_names}

/* One sample says nothing of its error. */
#define TIMES(median_is)                                                                                     \
    {AT(usec.mean), "time_usec", "mean", "usec", IF_KNOWN},                                                  \
    {AT(usec.error), "time_usec_error", "err", IF_KNOWN, .zero = "-"},                                       \
    {AT(usec.min), "time_usec_min", "min", IF_KNOWN},                                                        \
    {AT(usec.median), "time_usec_median", "median", .better = (median_is), IF_KNOWN},                        \
    {AT(usec.p99), "time_usec_p99", "p99", IF_KNOWN},                                                        \
    {AT(usec.max), "time_usec_max", IF_KNOWN},                                                               \
    {AT(usec.count), "samples", "samples", IF_NONZERO}

#define LINK_ENDS {AT(from), "from", "from"}, {AT(to), "to", "to"}, BUFFERS
#define LINK_HOSTS                                                                                           \
    {AT(from_host), "from_host", "from host", CONDITION},                                                    \
    {AT(to_host), "to_host", "to host", CONDITION},                                                          \
    {AT(same_node), "same_node", CONDITION},                                                                 \
    {AT(slow), "slow", "", IF_NONZERO}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name of a member
#define PACKED(figure)                                                                                       \
    {AT(figure.first), #figure ".first"}, {AT(figure.ratio), #figure ".ratio"},                              \
    {AT(figure.rows), #figure ".rows"}
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#define ROW struct link_row
static const struct column latency_columns[] = {
    LINK_ENDS,
    TIMES(NEITHER_IS_BETTER),
    {AT(one_way_usec), "one_way_usec", "one-way", "usec", LESS_IS_BETTER},
    {AT(one_way_usec_p99), "one_way_usec_p99", "p99"},
    LINK_HOSTS,
};
const struct schema latency_schema = {SCHEMA(ROW, latency_columns), "latency", SUBJECT_LINK};

static const struct column p2p_columns[] = {
    LINK_ENDS,
    TIMES(NEITHER_IS_BETTER),
    {AT(bytes), "bytes", "bytes", CONDITION},
    {AT(planned_bytes), "planned_bytes"},
    {AT(rate_GBps.mean), "rate_GBps.mean"},
    {AT(rate_GBps.error), "rate_GBps.error"},
    {AT(rate_GBps.min), "rate_GBps.min"},
    {AT(rate_GBps.max), "rate_GBps.max"},
    {AT(rate_GBps.median), "rate_GBps.median", "rate", "GiB/s", MORE_IS_BETTER},
    LINK_HOSTS,
};
const struct schema p2p_schema = {SCHEMA(ROW, p2p_columns), "p2p", SUBJECT_LINK};
#undef ROW

#define ROW struct link_class_row
static const struct column link_class_columns[] = {
    {AT(name), "class", "class", CONDITION, .words = link_class_names},
    BUFFERS,
    {AT(planned_bytes), "planned_bytes", CONDITION, IF_NONZERO},
    {AT(links), "links", "links"},
    {AT(job_coverage), "job_coverage"},
    {AT(best.send_usec), "best.send_usec"},
    {AT(typical.send_usec), "typical.send_usec"},
    {AT(worst.send_usec), "worst.send_usec"},
    {AT(best.one_way_usec), "best.one_way_usec", "best one-way", "usec"},
    {AT(typical.one_way_usec), "typical.one_way_usec", "typical", "usec", LESS_IS_BETTER},
    {AT(worst.one_way_usec), "worst.one_way_usec", "worst", "usec"},
    {AT(best.rate_GBps), "best.rate_GBps", "best rate", "GiB/s"},
    {AT(typical.rate_GBps), "typical.rate_GBps", "typical", "GiB/s", MORE_IS_BETTER},
    {AT(worst.rate_GBps), "worst.rate_GBps", "worst", "GiB/s"},
};
const struct schema link_classes_schema = {SCHEMA(ROW, link_class_columns), "link_classes"};
#undef ROW

#define ROW struct link_coverage_row
static const struct column link_coverage_columns[] = {
    BUFFERS,
    {AT(pairs), "pairs"},
    {AT(possible_pairs), "possible_pairs"},
    {AT(planned_bytes), "planned_bytes"},
    {AT(hosts), "hosts"},
    {AT(unjudged_hosts), "unjudged_hosts"},
    {AT(suspects.all), "suspects"},
    {AT(suspects.cleared), "cleared"},
    {AT(suspects.explained), "explained"},
    {AT(suspects.spoilt), "crowded"},
    {AT(suspects.untested), "untested"},
    {AT(congested), "congested"},
    {AT(masked), "masked"},
};
const struct schema link_coverage_schema = {SCHEMA(ROW, link_coverage_columns), "link_coverage"};
#undef ROW

#define ROW struct host_links_row
static const struct column host_links_columns[] = {
    {AT(host), "host", "host"},
    BUFFERS,
    {AT(planned_bytes), "planned_bytes", CONDITION, IF_NONZERO},
    {AT(first_rank), "first_rank"},
    {AT(rank_count), "ranks", "ranks", CONDITION},
    {AT(links), "links", "links"},
    {AT(sent.send_usec), "sent.send_usec", "send", "usec"},
    {AT(sent.one_way_usec), "sent.one_way_usec", "one-way", "usec", LESS_IS_BETTER},
    {AT(sent.rate_GBps), "sent.rate_GBps", "sent", "GiB/s", MORE_IS_BETTER},
    {AT(received.send_usec), "received.send_usec"},
    {AT(received.one_way_usec), "received.one_way_usec"},
    {AT(received.rate_GBps), "received.rate_GBps", "received", "GiB/s", MORE_IS_BETTER},
    {AT(slowest_rank.send_usec), "slowest_rank.send_usec"},
    {AT(slowest_rank.one_way_usec), "slowest_rank.one_way_usec"},
    {AT(slowest_rank.rate_GBps), "slowest_rank.rate_GBps"},
    {AT(verdict), "verdict", "verdict", .words = verdict_names},
    {AT(reason), "reason", "reason", IF_KNOWN, .words = reason_names},
};
const struct schema host_links_schema = {SCHEMA(ROW, host_links_columns), "host_links", SUBJECT_NODE};
#undef ROW

#define ROW struct node_links_row
static const struct column node_links_columns[] = {
    BUFFERS,
    {AT(size), "size"},
    {AT(hosts_per_cell), "hosts_per_cell"},
    {AT(coverage), "coverage"},
    PACKED(send_usec),
    PACKED(one_way_usec),
    PACKED(rate_GBps),
};
const struct schema node_links_schema = {SCHEMA(ROW, node_links_columns), "node_links"};
#undef ROW

#define ROW struct slow_link_row
static const struct column slow_link_columns[] = {
    {AT(cause), "cause", .words = cause_names},
    {AT(direction), "direction"},
    {AT(from), "from", IF_KNOWN},
    {AT(to), "to", IF_KNOWN},
    {AT(from_host), "from_host", IF_KNOWN},
    {AT(to_host), "to_host", IF_KNOWN},
    BUFFERS,
    {AT(figure), "figure"},
    {AT(value), "value"},
    {AT(typical), "typical", IF_NONZERO},
    {AT(retest), "retest"},
    {AT(bytes), "bytes", IF_NONZERO},
    {AT(alone.send_usec), "alone.send_usec", IF_NONZERO},
    {AT(alone.one_way_usec), "alone.one_way_usec", IF_NONZERO},
    {AT(alone.rate_GBps), "alone.rate_GBps", IF_NONZERO},
    {AT(alone_bytes), "alone.bytes", IF_NONZERO},
    {AT(first_pass_value), "first_pass_value", IF_NONZERO},
    {AT(first_pass_bytes), "first_pass_bytes", IF_NONZERO},
    {AT(other_buffers), "other_buffers", IF_KNOWN},
    {AT(other_factor), "other_factor", IF_NONZERO},
};
const struct schema slow_link_schema = {SCHEMA(ROW, slow_link_columns), "link", SUBJECT_LINK,
                                        .is_single = true};
#undef ROW

#define ROW struct link_forecast
static const struct column link_forecast_columns[] = {
    {AT(ranks), "ranks"},
    {AT(hosts), "hosts"},
    {AT(seconds), "seconds"},
    {AT(least.pairs), "least.pairs"},
    {AT(least.host_pairs), "least.host_pairs"},
    {AT(least.ranks), "least.ranks"},
    {AT(most.pairs), "most.pairs"},
    {AT(most.host_pairs), "most.host_pairs"},
    {AT(most.ranks), "most.ranks"},
    {AT(all_pairs_seconds), "all_pairs_seconds"},
    {AT(host_pairs_seconds), "host_pairs_seconds"},
};
const struct schema link_forecast_schema = {SCHEMA(ROW, link_forecast_columns), "link_forecast",
                                            .is_single = true};
#undef ROW

#define ROW struct size_point
static const struct column sweep_columns[] = {
    {AT(from), "from", CONDITION},
    {AT(to), "to", CONDITION},
    BUFFERS,
    {AT(bytes), "bytes", "bytes", CONDITION},
    {AT(one_way_usec.median), "one_way_usec", "one-way", "usec", LESS_IS_BETTER},
    {AT(one_way_usec.error), "one_way_usec_error"},
    {AT(one_way_usec.p99), "one_way_usec_p99", "p99"},
    {AT(stream_MBps), "stream_MBps", "stream", "MB/s", MORE_IS_BETTER},
    {AT(bidirectional_MBps), "bidirectional_MBps", "both ways", "MB/s", MORE_IS_BETTER},
    {AT(window), "window", "in flight", CONDITION},
    {AT(refined), "refined", ""},
    {AT(stopped), "stopped", IF_KNOWN, .words = stop_names},
    {AT(stopped_at_bytes), "stopped_at_bytes", IF_NONZERO},
};
const struct schema sweep_schema = {SCHEMA(ROW, sweep_columns), "sweep", SUBJECT_LINK};
#undef ROW

#define ROW struct timing
static const struct column timing_columns[] = {
    {AT(group), "group", CONDITION},
    {AT(name), "name", "measurement", CONDITION},
    {AT(sync), "sync", "sync", CONDITION},
    BUFFERS,
    {AT(bytes), "bytes", "bytes", CONDITION},
    TIMES(LESS_IS_BETTER),
    {AT(work_usec), "work_usec", "work", "usec", IF_NONZERO},
    {AT(late_starts), "late_starts", "", IF_NONZERO},
    {AT(answer), "answer", "answer", IF_KNOWN},
    {AT(skipped), "skipped", "skipped", IF_KNOWN},
};
const struct schema halo_schema = {SCHEMA(ROW, timing_columns), "halo"};
const struct schema rma_schema = {SCHEMA(ROW, timing_columns), "rma"};
#undef ROW

#define ROW struct rma_pair_row
static const struct column rma_pair_columns[] = {
    {AT(from), "from"},
    {AT(to), "to"},
    {AT(sizes_left_out), "sizes_left_out"},
};
const struct schema rma_pair_schema = {SCHEMA(ROW, rma_pair_columns), "rma_pair", .is_single = true};
#undef ROW

#define ROW struct collective_point
static const struct column collective_columns[] = {
    {AT(name), "name", "collective", CONDITION},
    {AT(transport), "transport", CONDITION},
    {AT(library), "library", IF_KNOWN},
    BUFFERS,
    {AT(ranks), "ranks", CONDITION},
    {AT(bytes), "bytes", "bytes", CONDITION},
    {AT(block_bytes), "block_bytes", IF_KNOWN},
    TIMES(LESS_IS_BETTER),
    {AT(algorithm_GBps), "algorithm_GBps", "algbw", "GB/s", IF_KNOWN},
    {AT(bus_GBps), "bus_GBps", "busbw", "GB/s", IF_KNOWN},
    {AT(total_GBps), "total_GBps", "total", "GB/s", IF_KNOWN},
    {AT(senders), "senders", IF_NONZERO},
    {AT(late_starts), "late_starts", "", IF_NONZERO},
    {AT(skipped), "skipped", "skipped", IF_KNOWN},
};
const struct schema collectives_schema = {SCHEMA(ROW, collective_columns), "collectives"};
#undef ROW

#define ROW struct noise_row
static const struct column noise_columns[] = {
    {AT(gap_usec), "gap_usec", CONDITION},
    {AT(typical_lost_fraction), "typical_lost_fraction", .better = LESS_IS_BETTER},
};
const struct schema noise_schema = {SCHEMA(ROW, noise_columns), "noise", .is_single = true};
#undef ROW

#define ROW struct ring_row
static const struct column ring_columns[] = {
    {AT(lap_usec.count), "laps", "laps"},
    {AT(lap_usec.min), "min_usec", "min", "usec"},
    {AT(lap_usec.median), "median_usec", "median", .better = LESS_IS_BETTER},
    {AT(lap_usec.mean), "mean_usec", "mean"},
    {AT(lap_usec.p99), "p99_usec", "p99"},
    {AT(lap_usec.max), "max_usec", "max"},
    {AT(slow_laps), "slow_laps", "slow laps"},
    {AT(period_usec), "period_usec", "their period", "usec", IF_NONZERO},
};
const struct schema ring_schema = {SCHEMA(ROW, ring_columns), "noise.ring", .is_single = true};
#undef ROW

#define ROW struct lap_bin
static const struct column lap_bin_columns[] = {
    {AT(from_usec), "from_usec"},
    {AT(to_usec), "to_usec"},
    {AT(laps), "laps"},
};
const struct schema lap_histogram_schema = {SCHEMA(ROW, lap_bin_columns), "noise.ring.histogram"};
#undef ROW

#define ROW struct interruptions
static const struct column noise_rank_columns[] = {
    {AT(rank), "rank", "rank"},
    {AT(host), "host", "host"},
    {AT(lost_fraction), "lost_fraction", "lost", "%", .is_share = true},
    {AT(steady_lost_fraction), "steady_lost_fraction", "steadily", "%", LESS_IS_BETTER, .is_share = true},
    {AT(longest_usec), "longest_usec", "longest", "usec"},
    {AT(count), "interruptions", "count"},
    {AT(noisy), "noisy", ""},
    {AT(busiest.kind), "busiest.kind", IF_KNOWN, .words = busiest_names},
    {AT(busiest.name), "busiest.name", IF_KNOWN},
    {AT(busiest.cpu), "busiest.cpu", IF_KNOWN},
    {AT(busiest.pid), "busiest.pid", IF_NONZERO},
    {AT(busiest.cpu_fraction), "busiest.cpu_fraction", IF_NONZERO},
    {AT(busiest.per_second), "busiest.per_second", IF_NONZERO},
};
const struct schema noise_ranks_schema = {SCHEMA(ROW, noise_rank_columns), "noise.ranks", SUBJECT_DEVICE};
#undef ROW

#define ROW struct remedy
static const struct column remedy_columns[] = {
    {AT(name), "name", "remedy"},
    {AT(without.lost_fraction), "without.lost_fraction", "lost without", "%", IF_KNOWN, .is_share = true},
    {AT(with.lost_fraction), "with.lost_fraction", "with", "%", IF_KNOWN, .is_share = true},
    {AT(without.longest_usec), "without.longest_usec", "longest without", "usec", IF_KNOWN},
    {AT(with.longest_usec), "with.longest_usec", "with", IF_KNOWN},
    {AT(without.lap_p99_usec), "without.lap_p99_usec", "lap p99 without", IF_KNOWN},
    {AT(with.lap_p99_usec), "with.lap_p99_usec", "with", IF_KNOWN},
    {AT(helps), "helps", ""},
    {AT(skipped), "skipped", "skipped", IF_KNOWN},
};
const struct schema remedies_schema = {SCHEMA(ROW, remedy_columns), "noise.remedies"};
#undef ROW

const struct schema *const network_schemas[] = {
    &latency_schema,    &p2p_schema,   &link_classes_schema, &link_coverage_schema, &host_links_schema,
    &node_links_schema, &sweep_schema, &halo_schema,         &collectives_schema,   &rma_pair_schema,
    &rma_schema,        &noise_schema, &ring_schema,         &lap_histogram_schema, &noise_ranks_schema,
    &remedies_schema,   NULL};
