/* The kernel's energy counters for Intel's and AMD's processors. A package's zone holds its cores' zones, but
   not its memory's, so only that one is added. */
#include "machine/telemetry_source.h"

#include "machine/system.h"
#include "machine/topology.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct zone {
    char folder[512];
    int package;
    bool is_memory;
} zones[MAX_ENERGY_COUNTERS];
static int zone_count;

/* As bits; 0 if one has no number below MAX_METERS. */
static unsigned own_packages(const char *root)
{
    struct cpu_list cpus = topology_allowed_cpus();
    unsigned packages = 0;
    for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
        if (!cpu_list_has(&cpus, cpu))
            continue;
        char name[96];
        snprintf(name, sizeof name, "sys/devices/system/cpu/cpu%d/topology/physical_package_id", cpu);
        double package = system_file_number(root, name, "", -1);
        if (!(package >= 0 && package < MAX_METERS))
            return 0;
        packages |= 1U << (int)package;
    }
    return packages;
}

/* Zone intel-rapl:N is named package-P, or package-P-die-D, and its parts are intel-rapl:N:M. */
static struct zone inspect_zone(const char *folder)
{
    struct zone zone = {.package = -1};
    char name[64] = "", parent[sizeof zone.folder];
    snprintf(zone.folder, sizeof zone.folder, "%s", folder);
    memcpy(parent, zone.folder, sizeof parent);
    zone.is_memory = system_file_text(folder, "name", "", name, sizeof name) && strcmp(name, "dram") == 0;
    char *colon = strrchr(parent, ':');
    if (zone.is_memory && colon)
        *colon = '\0';
    double package = system_file_number(parent, "name", "package-", -1);
    zone.package = package >= 0 && package < MAX_METERS ? (int)package : -1;
    return zone;
}

static struct counter microjoules(const struct zone *zone, const char *name)
{
    char text[32], *end = text;
    uint64_t value =
        system_file_text(zone->folder, name, "", text, sizeof text) ? strtoull(text, &end, 10) : 0;
    return (struct counter){end != text, value};
}

static bool powercap_open(const char *root, struct rank_info *rank, struct message *why)
{
    (void)rank;
    char pattern[PATH_MAX];
    glob_t found = {0};
    /* intel-rapl-mmio counts the same energy again. */
    snprintf(pattern, sizeof pattern, "%s/sys/class/powercap/intel-rapl:*", root);
    if (glob(pattern, 0, NULL, &found) != 0)
        return refuse(why, "the kernel has no powercap counters for this processor");
    unsigned wanted = own_packages(root), metered = 0;
    zone_count = 0;
    for (size_t i = 0; i < found.gl_pathc && zone_count < MAX_ENERGY_COUNTERS; i++) {
        struct zone zone = inspect_zone(found.gl_pathv[i]);
        if (zone.package >= 0 && wanted >> zone.package & 1) {
            zones[zone_count++] = zone;
            metered |= 1U << zone.package;
        }
    }
    globfree(&found);
    if (wanted == 0 || metered != wanted)
        return refuse(why, "powercap has no counter for some of the rank's processors");
    for (int i = 0; i < zone_count; i++)
        if (!microjoules(&zones[i], "energy_uj").is_read)
            return refuse(why, "%s/energy_uj cannot be read: by default only root may",
                          zones[i].folder + strlen(root));
    return true;
}

static void powercap_read(struct reading *reading)
{
    reading->counter_count = zone_count;
    for (int i = 0; i < zone_count; i++)
        reading->energy[i] =
            (struct energy_counter){microjoules(&zones[i], "energy_uj"), 1e-6,
                                    microjoules(&zones[i], "max_energy_range_uj").value, zones[i].package};
    for (int i = 0; i < zone_count; i++)
        if (!zones[i].is_memory)
            reading->power_limit_watts +=
                1e-6 * system_file_number(zones[i].folder, "constraint_0_power_limit_uw", "", 0);
}

const struct source powercap_source = {"powercap", powercap_open, powercap_read, NULL};
