/* The node that the stand-ins for the vendors' libraries describe. Its cards are the emulator's: card N, from
   1, is at eeee:0N:00.0 and draws 100 N watts, though its reading of the moment is 7 W higher. The libraries
   list them backwards.

   The variable STAND_IN changes all cards, with words such as "core_mhz=600 throttle=thermal":
     core_mhz=N, celsius=N
     throttle=power_cap or thermal
     ecc_uncorrected=N   errors that appear after the first look
     old_uncorrected=N   errors from before it
     corrected_rate=N    corrected errors a second, on top of some old ones
     corrected_burst=N   corrected errors that appear after the first look
     repair=pending or failed
     links=N             live NVLink or xGMI links, of 18 or 7; ROCm SMI 5 has none
     pcie_generation=N, pcie_width=N   NVML: the link's, where both ends support generation 5 and 16 lanes
     retires_pages=1     NVML: as a V100, it remaps no rows
     hangs_after=N       asking for the energy never returns after N samples, of which opening takes one
     lost_after=N        the card answers nothing after N samples
     version=N           AMD SMI: the major version that it claims
     now=S               the seconds since the start, in place of the clock
     wrap_after=J        the energy counter wraps after this many joules
     spike=1             NVML: the fourth look at the temperature finds 95 C
     no_counter=1        the energy counter is not supported
     unsupported=1       no figure is
     no_driver=1         the library cannot start
     stub=1              NVML: errors are described by a banner, as by the CUDA toolkit's stub
     hangs=1             asking for the energy never returns
     crashes=1           it raises SIGSEGV
     two_dies=1          AMD: each even card is the second die of the one before, as on an MI250X
     counts_periods=1    AMD: throttling is counted, as on an MI300, and has no flags */
#pragma once

#include "base/clock.h"
#include "base/random.h"

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CARDS = 8, DOMAIN = 0xeeee, LIMIT_WATTS = 700, MEMORY_MHZ = 1600, CORRECTED_ERRORS = 40 };

static inline const char *setting_text(const char *key)
{
    const char *words = getenv("STAND_IN"), *found = words ? strstr(words, key) : NULL;
    return found ? found + strlen(key) : NULL;
}

static inline unsigned setting(const char *key, unsigned otherwise)
{
    return setting_text(key) ? (unsigned)strtoul(setting_text(key), NULL, 10) : otherwise;
}

static double started_seconds;
static unsigned samples; /* each begins with the energy */

static inline bool start(void)
{
    started_seconds = clock_seconds();
    samples = 0;
    return !setting("no_driver=", 0);
}

static inline bool is_lost(void)
{
    return samples > setting("lost_after=", UINT32_MAX);
}

static inline bool is_supported(void)
{
    return !setting("unsupported=", 0) && !is_lost();
}

static inline double elapsed_seconds(void)
{
    return setting_text("now=") ? setting("now=", 0) : clock_seconds() - started_seconds;
}

static inline unsigned momentary_watts(unsigned card)
{
    return 100 * card + 7;
}

/* The counter wraps after `largest`. */
static inline uint64_t energy_ticks(unsigned card, double joules_per_tick, uint64_t largest)
{
    if (setting("crashes=", 0))
        raise(SIGSEGV);
    samples++;
    while (setting("hangs=", 0) || samples > setting("hangs_after=", UINT32_MAX))
        clock_sleep(1);
    double joules = 100 * card * elapsed_seconds();
    return (uint64_t)(int64_t)((joules - setting("wrap_after=", 50000)) / joules_per_tick) & largest;
}

static inline uint64_t uncorrected_errors(void)
{
    return setting("old_uncorrected=", 0) + (samples > 1 ? setting("ecc_uncorrected=", 0) : 0);
}

static inline uint64_t corrected_errors(void)
{
    return CORRECTED_ERRORS + (samples > 1 ? setting("corrected_burst=", 0) : 0) +
           (uint64_t)(setting("corrected_rate=", 0) * elapsed_seconds());
}

/* It ends with the card's number. */
static inline uint64_t serial_of(unsigned card)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    uint64_t hash = 0;
    for (const char *c = host; *c; c++)
        hash = random_mix(hash + (unsigned char)*c);
    return hash << 8 | card;
}
