/* Linked into the program (--wrap), so that a busy machine sways no verdict. There is no noise, and each link
   has a latency of 2 usec and carries 10 GB/s. A rank with SLOW_ADAPTER set sends only 1 GB/s. */
#include "comm/comm.h"
#include "probes/links/links.h"
#include "probes/noise/noise.h"

#include <stdlib.h>

#ifdef HAVE_MPI
__typeof__(link_meter_measure) __real_link_meter_measure, __wrap_link_meter_measure;
struct link __wrap_link_meter_measure(struct link_meter *meter, int from, int to, double seconds)
{
    struct link link = __real_link_meter_measure(meter, from, to, seconds);
    link.large_bytes = 4 << 20; /* a busy machine shrinks it */
    link.is_shortened = false;
    double bytes_per_usec = getenv("SLOW_ADAPTER") && from == comm_rank() ? 1e3 : 1e4;
    const double usec[FIGURE_COUNT] = {
        [FIGURE_SEND] = 1, [FIGURE_ONE_WAY] = 2, [FIGURE_LARGE] = (double)link.large_bytes / bytes_per_usec};
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        const double samples[] = {usec[figure], usec[figure], usec[figure], usec[figure]};
        link.usec[figure] = statistics_of(samples, sizeof samples / sizeof *samples);
        link.queued_usec[figure] = 0;
    }
    return link;
}
#endif

__typeof__(noise_steady_loss) __wrap_noise_steady_loss;
double __wrap_noise_steady_loss(const double lost_fractions[SPINS])
{
    (void)lost_fractions;
    return 0;
}
