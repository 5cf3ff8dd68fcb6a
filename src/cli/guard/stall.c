#include "cli/guard/stall.h"

#include "base/clock.h"
#include "cli/guard/alert.h"
#include "cli/guard/tick.h"
#include "comm/board.h"
#include "comm/comm.h"
#include "trace/regions.h"

enum { SILENT_TICKS = 5 };

/* As bits, so that one can ask for several. */
enum state { STATE_ABSENT = 0, STATE_SILENT = 1, STATE_WORKING = 2, STATE_WAITING = 4 };

static double limit_seconds, still_seconds;
static unsigned seen_steps;

void stall_set_limit(double seconds)
{
    limit_seconds = seconds;
}

void stall_count_tick(bool is_excused)
{
    unsigned steps = 0;
    for (int i = 0; i < board.count; i++)
        steps += board.slots[i].steps;
    still_seconds = is_excused || steps != seen_steps ? 0 : still_seconds + tick_seconds();
    seen_steps = steps;
    if (still_seconds >= limit_seconds)
        alert_raise(ALERT_STALL);
}

static enum state state_of(const struct board_slot *slot)
{
    if (slot->pulse_nanoseconds == 0)
        return STATE_ABSENT;
    double silent_seconds = 1e-9 * (double)(clock_nanoseconds() - slot->pulse_nanoseconds);
    if (slot != board.own && silent_seconds > SILENT_TICKS * tick_seconds())
        return STATE_SILENT;
    return slot->awaited == AWAITED_NOTHING ? STATE_WORKING : STATE_WAITING;
}

static const struct board_slot *first_in(unsigned states)
{
    for (int i = 0; i < board.count; i++)
        if (state_of(&board.slots[i]) & states)
            return &board.slots[i];
    return NULL;
}

void stall_name_silent_rank(struct message *why)
{
    const struct board_slot *silent = first_in(STATE_SILENT);
    if (silent)
        message_append(why, "; rank %d on %s does not run", silent->rank, comm_host_name());
}

struct stall stall_explain(struct message *why)
{
    static const char *const calls[] = {[AWAITED_NOTHING] = "MPI",
                                        [AWAITED_HALO] = "a halo exchange",
                                        [AWAITED_ALLREDUCE] = "an allreduce",
                                        [AWAITED_COLLECTIVE] = "a collective call"};
    const struct board_slot *silent = first_in(STATE_SILENT), *working = first_in(STATE_WORKING),
                            *waiting = first_in(STATE_WAITING);
    message_set(why, "no progress for %g s (--stall-limit)", limit_seconds);
    if (board.own->phase == REGION_PROGRAM)
        message_append(why, " outside the measurements");
    else
        message_append(why, " in phase %s", REGIONS[board.own->phase].name);
    if (waiting)
        message_append(why, "; rank %d on %s waits in %s", waiting->rank, comm_host_name(),
                       calls[waiting->awaited]);
    if (silent)
        stall_name_silent_rank(why);
    else if (working)
        message_append(why, "; rank %d on %s is stuck outside MPI, in a kernel, a device call or a write",
                       working->rank, comm_host_name());
    else
        message_append(why, "; the cause is a link or a rank on another node");
    return (struct stall){.names_awaited_rank = silent || working,
                          .is_ours_to_tell = first_in(STATE_WORKING | STATE_WAITING) == board.own,
                          .first_rank_is_silent = silent && silent->rank == 0};
}
