/* network.h and ring.h for a build without MPI, whose one rank has nobody to talk to. */
#include "network/network.h"
#include "network/ring.h"

struct link_survey network_survey_links(const struct network_settings *settings, enum buffer_kind kind,
                                        double seconds)
{
    (void)settings, (void)kind, (void)seconds;
    return (struct link_survey){0};
}

int network_sweep(const struct network_settings *settings, enum buffer_kind kind, double seconds,
                  struct sweep sweeps[2])
{
    (void)settings, (void)kind, (void)seconds, (void)sweeps;
    return 0;
}

struct timings network_time_halos(const struct network_settings *settings, enum buffer_kind kind,
                                  double seconds)
{
    (void)settings, (void)kind, (void)seconds;
    return (struct timings){0};
}

struct timings network_time_one_sided(const struct network_settings *settings, double seconds)
{
    (void)settings, (void)seconds;
    return (struct timings){0};
}

struct laps ring_pass_token(double seconds)
{
    (void)seconds;
    return (struct laps){0};
}

struct corruption network_corruption(void)
{
    return (struct corruption){0};
}
