/* The network measurements. Each is collective, takes about `seconds` at most, and treats an MPI error as a
   fault unless it says otherwise. All but noise need two ranks. */
#pragma once

#include "network/results.h"

struct link_survey network_survey_links(const struct network_settings *settings, enum buffer_kind kind,
                                        double seconds);

/* Sweeps the pair asked for, or else rank 0 with a rank of another node and with one of its own. Returns the
   number of sweeps. */
int network_sweep(const struct network_settings *settings, enum buffer_kind kind, double seconds,
                  struct sweep sweeps[2]);

/* What the MPI library refuses in these two becomes a skipped row. With GPU buffers, only the solver's own
   method is timed. */
struct timings network_time_halos(const struct network_settings *settings, enum buffer_kind kind,
                                  double seconds);
struct timings network_time_one_sided(const struct network_settings *settings, double seconds);

/* Every setting that a remedy changes is restored. */
struct noise network_measure_noise(const struct network_settings *settings, double seconds);

/* Since the last call. The same on every rank. */
struct corruption network_corruption(void);
