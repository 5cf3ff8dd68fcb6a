#include "benchmark/result.h"

#include "base/memory.h"

#include <math.h>

void result_add_set(struct result *result, struct timed_set set)
{
    int count = result->set_count++;
    bool is_full = (count & (count - 1)) == 0; /* the room doubles */
    if (is_full)
        result->sets = memory_resize(result->sets, count ? 2 * (size_t)count : 1, sizeof set);
    result->sets[count] = set;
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
