#include "network/sampling_rule.h"

#include <math.h>

int sampling_next_count(const struct sampling_rule *rule, const struct statistics *so_far,
                        double sample_seconds, double seconds_left)
{
    double taken = (double)so_far->count;
    if (taken >= rule->least && so_far->error <= rule->error_limit * so_far->mean)
        return 0;
    /* Doubling keeps the blocks few, and a wrong guess of the time cheap. */
    double wanted = fmin(fmax(taken, 4), rule->greatest - taken);
    double affordable = floor(seconds_left / sample_seconds) - 1; /* a block has an untimed first operation */
    return (int)fmax(fmin(wanted, affordable), taken == 0 ? 1 : 0);
}
