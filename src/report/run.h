/* All that is known of a run, as the text, the JSON and the findings read it. */
#pragma once

#include "benchmark/diagnosis/rank_result.h"
#include "benchmark/plan.h"
#include "machine/provenance.h"
#include "report/findings.h"

struct run {
    const struct plan *plan; /* NULL for network measurements alone */
    const struct provenance *provenance;
    const struct result *result; /* NULL unless the ranks ran HPCG together */
    int rank_count;
    const struct rank_result *ranks; /* in rank order; NULL for a dry run */
    json_t
        *findings; /* NULL for a dry run or one cut short. Later measurements add theirs with findings_add */
    const char *cut_short; /* why the benchmark did not finish, or NULL */
    json_t *network;       /* sections to add to the JSON, or NULL */
};
