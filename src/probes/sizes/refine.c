/* Where a curve of time over message size needs another point. Pure. */
#include "probes/sizes/sizes.h"

#include <math.h>

#define LEAST_MISS 0.1

enum { NARROW_SHARE = 32, NARROW_BYTES = 8 };

static double usec_at(const struct size_point *point)
{
    return point->one_way_usec.median;
}

/* By how much the line from `far` through `near` misses `target`, as a share of the smaller time. */
static double miss(const struct size_point *far, const struct size_point *near,
                   const struct size_point *target)
{
    double slope = (usec_at(near) - usec_at(far)) / ((double)near->bytes - (double)far->bytes);
    double predicted = usec_at(near) + fmax(slope, 0) * ((double)target->bytes - (double)near->bytes);
    return fabs(predicted - usec_at(target)) / fmin(usec_at(near), usec_at(target));
}

size_t size_curve_refine(const struct size_point *points, int count)
{
    double worst = LEAST_MISS;
    size_t middle = 0;
    for (int i = 0; i + 1 < count && count > 2; i++) {
        const struct size_point *left = &points[i], *right = left + 1;
        size_t width = right->bytes - left->bytes;
        double missed = fmin(i > 0 ? miss(left - 1, left, right) : INFINITY,
                             i + 2 < count ? miss(right + 1, right, left) : INFINITY);
        if (missed > worst && width > NARROW_BYTES && width > left->bytes / NARROW_SHARE) {
            worst = missed;
            middle = left->bytes + width / 2;
        }
    }
    return middle;
}
