/* The names, derived rates and number formats that all reports share. */
#pragma once

#include "benchmark/plan.h"
#include "benchmark/result.h"

struct figure {
    char text[328]; /* room for the largest double without an exponent */
};

/* Without an exponent, with at least this many significant digits and one decimal. */
struct figure figure_fixed(double value, int digits);

/* Six significant digits, with an exponent where that is shorter. */
struct figure figure_general(double value);

/* 0 if the whole is 0, as for a phase that did not run. */
double share_of(double part, double whole);
double giga_per_second(double amount, double seconds);

double work_gflops(const struct work *work);
double work_model_gbs(const struct work *work);
double work_moved_gbs(const struct work *work);

const char *kernel_title(enum kernel kernel);
const char *rules_name(enum rules rules);
