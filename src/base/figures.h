/* The number formats and quotients that all reports share. */
#pragma once

struct figure {
    char text[328]; /* room for the largest double without an exponent */
};

/* Without an exponent, with at least this many significant digits and one decimal. */
struct figure figure_fixed(double value, int digits);

/* Six significant digits, with an exponent where that is shorter. */
struct figure figure_general(double value);

/* A share in percent, with a tenth or else its first digit. It is rounded down, so that a near miss does not
   read as the limit itself. */
struct figure figure_percent_down(double share);

/* 0 if the whole is 0, as for a phase that did not run. */
double share_of(double part, double whole);
double giga_per_second(double amount, double seconds);
