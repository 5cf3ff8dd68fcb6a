#include "judge/network_tables.h"

#include "results/reader.h"

#include <math.h>
#include <string.h>

const struct network_table network_tables[NETWORK_TABLES] = {
    {"latency", "Link latency", "usec", "one_way_usec", .subject = ROWS_OF_LINKS},
    {"p2p", "Link rate", "GiB/s", "rate_GBps.mean", "rate_GBps.error", ROWS_OF_LINKS,
     .higher_is_better = true},
    {"link_classes", "Typical link latency", "usec", "typical.one_way_usec", .subject = ROWS_OF_CLASSES},
    {"link_classes", "Typical link rate", "GiB/s", "typical.rate_GBps", .subject = ROWS_OF_CLASSES,
     .higher_is_better = true},
    {"sweep", "Latency by size", "usec", "one_way_usec", .subject = ROWS_OF_SIZES, .is_curve = true},
    {"sweep", "Stream by size", "MB/s", "stream_MBps", .subject = ROWS_OF_SIZES, .higher_is_better = true,
     .is_curve = true, .method = "window"},
    {"sweep", "Both ways by size", "MB/s", "bidirectional_MBps", .subject = ROWS_OF_SIZES,
     .higher_is_better = true, .is_curve = true, .method = "window"},
    {"halo", "Solver traffic", "usec", "time_usec", "time_usec_error", .subject = ROWS_OF_JOB},
    {"rma", "One-sided", "usec", "time_usec", "time_usec_error", .subject = ROWS_OF_JOB},
    {"collectives", "Collective", "usec", "time_usec", "time_usec_error", ROWS_OF_JOB, .is_curve = true},
};

const char *network_row_buffers(const json_t *row)
{
    return result_at(row, "buffers") ? result_text(row, "buffers") : "host";
}

double network_row_bytes(const json_t *row)
{
    double bytes = result_number(row, "bytes");
    return result_at(row, "block_bytes") && bytes > 0 ? exp2(ceil(log2(bytes))) : bytes;
}

static const char *class_of_pair(const json_t *row, const struct seats *seats)
{
    const json_t *same_node = result_at(row, "same_node");
    int from = seat_of_rank(seats, result_at(row, "from")), to = seat_of_rank(seats, result_at(row, "to"));
    if (!same_node && (from == NONE || to == NONE))
        return "";
    bool is_within = same_node ? json_is_true(same_node) : seats->items[from].host == seats->items[to].host;
    return is_within ? "within a node" : "between nodes";
}

struct message network_row_class(const struct network_table *table, const json_t *row,
                                 const struct seats *seats)
{
    const char *group = table->subject == ROWS_OF_JOB       ? result_text(row, "group")
                        : table->subject == ROWS_OF_CLASSES ? result_text(row, "class")
                                                            : class_of_pair(row, seats);
    struct message class;
    message_set(&class, "%.20s%s%.40s", network_row_buffers(row), *group ? ", " : "", group);
    if (strcmp(table->section, "collectives") == 0)
        message_append(&class, ", %.20s %.20s", result_text(row, "transport"), result_text(row, "name"));
    return class;
}
