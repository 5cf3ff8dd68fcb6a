/* Which results are the newest. A folder may hold a result for each node, so each node has its own. A night's
   job may write several, so a result is outdated only by one that is at least 12 hours later. */
#pragma once

#include "judge/past.h"

struct recency *recency_of(const struct past *past);
void recency_free(struct recency *recency);

/* Whether the result is among the newest of a host or, for NONE, of its job. It is not once a job on half of
   its nodes has outdated it, since a node that this job lacks has been drained. */
bool is_recent(const struct recency *recency, int result, int host);

/* The same, if also no later result of its kind has the host, or half of the job's nodes. */
bool is_newest_of_kind(const struct recency *recency, int result, int host);

/* The last earlier result of its kind on any of its nodes, or else on others; or NONE. */
int result_before(const struct recency *recency, int result);

/* One that no result follows, or none of the one host that it names; or NULL. */
const struct damaged_file *newest_damaged_file(const struct recency *recency);
