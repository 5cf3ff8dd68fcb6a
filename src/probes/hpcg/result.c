#include "probes/hpcg/result.h"

#include "base/memory.h"

#include <math.h>

void result_add_set(struct result *result, struct timed_set set)
{
    result->sets = room_for_one_more(result->sets, result->set_count, sizeof set);
    result->sets[result->set_count++] = set;
    result->total.seconds += set.seconds;
}

void result_free(struct result *result)
{
    memory_free(result->sets);
    result->sets = NULL;
}

void record_check(struct validation *validation, enum check check, bool passed)
{
    if (validation->outcomes[check] != OUTCOME_FAILED)
        validation->outcomes[check] = passed ? OUTCOME_PASSED : OUTCOME_FAILED;
}

double worse_error(double first, double second)
{
    return isnan(first) || first > second ? first : second;
}
