#include "base/figures.h"

#include <math.h>
#include <stdio.h>

enum { MOST_DECIMALS = 15 };

struct figure figure_general(double value)
{
    struct figure figure;
    /* The sign of a NaN means nothing, and differs between processors. */
    snprintf(figure.text, sizeof figure.text, "%g", isnan(value) ? fabs(value) : value);
    return figure;
}

struct figure figure_fixed(double value, int digits)
{
    if (!isfinite(value))
        return figure_general(value);
    double decimals = value == 0 ? 1 : digits - 1 - floor(log10(fabs(value)));
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f", (int)fmin(fmax(decimals, 1), MOST_DECIMALS), value);
    return figure;
}

struct figure figure_percent_down(double share)
{
    int decimals = share > 1e-9 ? (int)fmax(1, -floor(log10(100 * share))) : 1;
    double scale = pow(10, decimals);
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f%%", decimals, floor(100 * scale * share) / scale);
    return figure;
}

double share_of(double part, double whole)
{
    return whole == 0 ? 0 : part / whole;
}

double giga_per_second(double amount, double seconds)
{
    return share_of(amount, seconds) / 1e9;
}
