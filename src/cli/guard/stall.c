#include "cli/guard/stall.h"

#include "base/clock.h"
#include "comm/comm.h"
#include "trace/regions.h"

unsigned stall_node_steps(void)
{
    unsigned steps = 0;
    for (int i = 0; i < board.count; i++)
        steps += board.slots[i].steps;
    return steps;
}

enum state { STATE_ABSENT, STATE_SILENT, STATE_WORKING = 2, STATE_WAITING = 4 };

static enum state state_of(const struct board_slot *slot, double silent_seconds)
{
    if (slot->pulse_nanoseconds == 0)
        return STATE_ABSENT;
    if (slot != board.own && 1e-9 * (double)(clock_nanoseconds() - slot->pulse_nanoseconds) > silent_seconds)
        return STATE_SILENT;
    return slot->awaited == AWAITED_NOTHING ? STATE_WORKING : STATE_WAITING;
}

static const struct board_slot *first_in(unsigned states, double silent_seconds)
{
    for (int i = 0; i < board.count; i++)
        if (state_of(&board.slots[i], silent_seconds) & states)
            return &board.slots[i];
    return NULL;
}

void stall_name_silent_rank(double silent_seconds, struct message *why)
{
    const struct board_slot *silent = first_in(STATE_SILENT, silent_seconds);
    if (silent)
        message_append(why, "; rank %d on %s does not run", silent->rank, comm_host_name());
}

struct stall stall_explain(double silent_seconds, struct message *why)
{
    static const char *const calls[] = {[AWAITED_NOTHING] = "MPI",
                                        [AWAITED_HALO] = "a halo exchange",
                                        [AWAITED_ALLREDUCE] = "an allreduce",
                                        [AWAITED_COLLECTIVE] = "a collective call"};
    const struct board_slot *silent = first_in(STATE_SILENT, silent_seconds),
                            *working = first_in(STATE_WORKING, silent_seconds),
                            *waiting = first_in(STATE_WAITING, silent_seconds);
    if (board.own->phase == REGION_PROGRAM)
        message_append(why, " outside the measurements");
    else
        message_append(why, " in phase %s", REGIONS[board.own->phase].name);
    if (waiting)
        message_append(why, "; rank %d on %s waits in %s", waiting->rank, comm_host_name(),
                       calls[waiting->awaited]);
    if (silent)
        stall_name_silent_rank(silent_seconds, why);
    else if (working)
        message_append(why, "; rank %d on %s is stuck outside MPI, in a kernel, a device call or a write",
                       working->rank, comm_host_name());
    else
        message_append(why, "; the cause is a link or a rank on another node");
    return (struct stall){silent ? silent : working, first_in(STATE_WORKING | STATE_WAITING, silent_seconds),
                          silent && silent->rank == 0};
}
