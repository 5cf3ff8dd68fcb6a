/* What a problem will take of memory and time: whether it fits, which size fills a given share, and whether
   its run can be official. Pure functions. */
#pragma once

#include "machine/system.h"
#include "probes/hpcg/plan.h"

/* The near-cubic sizes in ascending order, from step 0: 16 16 16, 16 16 24, 16 24 24, 24 24 24 and so on. */
struct geometry sizing_near_cube(struct geometry geometry, int step);

/* From a near-cubic size to the next. */
void sizing_grow(struct geometry *geometry);

/* Sets geometry->local to the smallest near-cubic size whose peak fills at least `fraction` of a rank's
   memory on every rank. */
bool sizing_fill(const struct backend *backend, double fraction, struct capacity memory,
                 struct geometry *geometry, struct message *why);

/* From a near-cubic size to one of about as many rows, and no fewer bytes, if its row order has a clearly
   longer period on devices that promise this bandwidth. */
void sizing_lengthen_period(struct plan *plan, double promised_gbs, double available_bytes);

/* The data of the CG loop, which the report shows and by which a run is official. A run holds no less. The
   first is for the geometry's rank, and the second the mean over its process grid. */
double sizing_data_bytes(const struct plan *plan);
double sizing_mean_data_bytes(const struct plan *plan);

struct room {
    int rank; /* for the message: under --solo, every geometry has rank 0 */
    const char *memory_name;
    double bytes, least_bytes; /* available to this rank, and to the poorest */
};

/* Whether the geometry's rank can hold its problem. A refusal names the largest size that fits every rank. */
bool sizing_check(const struct backend *backend, const struct geometry *geometry, struct room room,
                  struct message *why);

/* The predicted peaks of the ranks with the fewest and the most neighbours and rows. */
struct peak_range {
    double least_bytes, most_bytes;
    int fullest_rank;
};
struct peak_range sizing_peak_range(const struct backend *backend, const struct geometry *geometry);

/* The modelled time of all but the launch and the timed sets, on the geometry's rank. */
double forecast_untimed_seconds(const struct plan *plan, int threads);

struct forecast {
    double data_fraction; /* of the devices' memory that the data of the CG loop fill at least */
    unsigned shortfalls;  /* of enum shortfall */
    double seconds;       /* without the launch; modelled, not measured */
    long request_minutes; /* to ask of a batch system */
};

/* For the geometry's rank, given the job's predicted `data_fraction`. */
struct forecast forecast_of(const struct plan *plan, double data_fraction, int threads);

/* To ask of a batch system for so much work, with the launch. */
long forecast_request_minutes(double seconds);
