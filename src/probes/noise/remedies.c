#include "probes/noise/noise.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum { PRIORITY_STEP = 10, MAX_CPU_SETS = 8 };

static struct {
    cpu_set_t cpus[MAX_CPU_SETS];
    int slack_nanoseconds, niceness, policy;
    struct sched_param scheduling;
} former;

static bool succeeds(int status, struct message *why)
{
    return status == 0 || refuse(why, "not permitted: %s", strerror(errno));
}

/* A node's ranks take the processors that they may use in turn. */
static bool pin(const struct network_settings *settings, struct message *why)
{
    (void)settings;
    if (!succeeds(sched_getaffinity(0, sizeof former.cpus, former.cpus), why))
        return false;
    int allowed = CPU_COUNT_S(sizeof former.cpus, former.cpus), cpu = -1;
    if (allowed == 1)
        return refuse(why, "rank %d is pinned already", comm_rank());
    for (int skip = comm_node_rank() % allowed; skip >= 0;
         skip -= CPU_ISSET_S(cpu, sizeof former.cpus, former.cpus))
        cpu++;
    cpu_set_t one[MAX_CPU_SETS] = {0};
    CPU_SET_S(cpu, sizeof one, one);
    return succeeds(sched_setaffinity(0, sizeof one, one), why);
}

static void unpin(void)
{
    sched_setaffinity(0, sizeof former.cpus, former.cpus);
}

static bool tighten_timers(const struct network_settings *settings, struct message *why)
{
    (void)settings;
    former.slack_nanoseconds = prctl(PR_GET_TIMERSLACK);
    return succeeds(prctl(PR_SET_TIMERSLACK, 1UL), why);
}

static void loosen_timers(void)
{
    prctl(PR_SET_TIMERSLACK, (unsigned long)former.slack_nanoseconds);
}

/* Only the pages in use: a GPU runtime reserves far more than the node has. */
static bool lock_memory(const struct network_settings *settings, struct message *why)
{
    (void)settings;
    return succeeds(mlockall(MCL_CURRENT | MCL_ONFAULT), why);
}

static void unlock_memory(void)
{
    munlockall();
}

static bool raise_priority(const struct network_settings *settings, struct message *why)
{
    (void)settings;
    former.niceness = getpriority(PRIO_PROCESS, 0);
    return succeeds(setpriority(PRIO_PROCESS, 0, former.niceness - PRIORITY_STEP), why);
}

static void lower_priority(void)
{
    setpriority(PRIO_PROCESS, 0, former.niceness);
}

static bool enter_real_time(const struct network_settings *settings, struct message *why)
{
    if (!settings->realtime)
        return refuse(why, "not asked for; see --realtime");
    if (settings->shares_core)
        return refuse(why, "ranks share cores, and would starve each other");
    former.policy = sched_getscheduler(0);
    sched_getparam(0, &former.scheduling);
    return succeeds(sched_setscheduler(0, SCHED_RR, &(struct sched_param){.sched_priority = 1}), why);
}

static void leave_real_time(void)
{
    sched_setscheduler(0, former.policy, &former.scheduling);
}

const struct remedy_method remedy_methods[REMEDY_COUNT] = {
    {"pinning", pin, unpin},
    {"least timer slack", tighten_timers, loosen_timers},
    {"locked memory", lock_memory, unlock_memory},
    {"higher priority", raise_priority, lower_priority},
    {"real-time scheduling", enter_real_time, leave_real_time},
};
