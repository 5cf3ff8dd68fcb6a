/* Stored results as tables, one by one or from folders. */
#pragma once

#include "base/message.h"
#include "results/findings.h"
#include "results/table.h"

#include <time.h>

/* findings[] */
struct finding_row {
    const char *kind, *text;
    enum severity severity;
    double factor;
    const char *cause, *from_host, *to_host; /* of a slow link */
    int rank_count, host_count;
    int *ranks;
    const char **hosts;
};

/* What a run stores in `hpcg` besides its hpcg_row. */
struct run_facts {
    const char *transport;
    double mean_watts;
    double relative_error; /* of the sets' mean time; NaN for one set */
};

extern const struct schema finding_schema, run_facts_schema;

/* The tables hold what the judge reads, and point into the tree. */
struct stored_result {
    json_t *root;
    struct tables tables;
};

/* With its single links. Refuses a file as result_read does. */
bool stored_read(const char *path, struct stored_result *result, struct message *why);

/* Takes over a tree that is upgraded. */
struct stored_result stored_load(json_t *root);
void stored_free(struct stored_result *result);

enum { DAY_LENGTH = 10 }; /* of a date, without its time */

/* Seconds since 1970 of a date such as 2026-03-01T02:00:00Z, in any time zone, or of a day; NaN for any other
 * text. */
double seconds_of_date(const char *date);

/* A file that holds a result, or seems to have held one. */
struct stored_file {
    const char *path;
    double modified;             /* in seconds since 1970 */
    double seconds;              /* of its date; NaN if that cannot be read */
    const struct tables *tables; /* without single links; NULL if it cannot be read */
    const char *why, *only_host; /* if it cannot; the host is empty unless it names just one */
};

typedef void stored_file_visitor(void *context, const struct stored_file *file);

/* Visits the files among the paths, and all below the folders, in turn. Says on stderr what it skips. False,
   with the reason, if a path does not exist. A rank that is yet to be bound to its cores must take one
   thread.
 */
bool stored_visit(const char *const *paths, int count, int threads, stored_file_visitor *visit, void *context,
                  struct message *why);

/* The standard error of a run's mean time for a set, as a share. NaN for one set. */
double stored_error_of_sets(const json_t *root);
