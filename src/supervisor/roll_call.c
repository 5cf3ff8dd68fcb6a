/* Finds out who is lost, over the very links that the job uses. The caller calls every rank. Then one rank of
   each host that answered calls all other hosts, so that a dead link is found wherever it lies. Of a dead
   link's two ends, the one with more dead links is to blame: so a host that hears from nobody suspects
   itself. */
#include "supervisor/internal.h"

#include "base/clock.h"
#include "base/memory.h"
#include "comm/activity.h"
#include "comm/post.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PATIENCE_SHARE 0.1 /* of the stall limit */
#define LEAST_PATIENCE_SECONDS 2.0
#define MOST_PATIENCE_SECONDS 10.0
#define HURRIED_PATIENCE_SECONDS 0.4
#define NAP_SECONDS 1e-3
enum { MOST_NAMED = 8 };

struct host {
    int rank;       /* its first that answered, or else its first */
    int dead_links; /* that others have reported */
    int *unheard;   /* the hosts that it has called in vain, by their number */
    int unheard_count;
    bool is_to_blame;
};

static struct {
    char (*host_names)[sizeof(struct roll_entry){0}.host]; /* of every rank, on the first and the last */
    atomic_bool is_wanted, is_hurried, is_complete;
    struct roll_entry *entries; /* on the caller */
    bool *has_answered;
    int replies;

    struct host *hosts;
    int host_count, *host_of_rank;
} roll;

static void receive_letters(void);

double roll_patience_seconds(void)
{
    return fmin(fmax(PATIENCE_SHARE * supervisor.stall_limit_seconds, LEAST_PATIENCE_SECONDS),
                MOST_PATIENCE_SECONDS);
}

void roll_learn_hosts(void)
{
    struct roll_entry own = own_roll_entry();
    roll.host_names = post_gather_at_ends(own.host, sizeof own.host);
}

/* For as long as they keep coming. */
static void await_replies(int count, double patience_seconds)
{
    roll.replies = 0;
    for (double end = clock_seconds() + patience_seconds; roll.replies < count && clock_seconds() < end;) {
        int before = roll.replies;
        receive_letters();
        if (roll.replies > before)
            end = clock_seconds() + patience_seconds;
        clock_sleep(NAP_SECONDS);
    }
}

/* Leaves the places in the list of those that did not answer, and returns their count. */
static int call(int *ranks, int count, double patience_seconds)
{
    memory_free(roll.has_answered);
    roll.has_answered = memory_allocate(supervisor.size, sizeof(bool));
    for (int i = 0; i < count; i++)
        post_send(ranks[i], LETTER_CALL, NULL, 0);
    await_replies(count, patience_seconds);
    int unheard = 0;
    for (int i = 0; i < count; i++)
        if (!roll.has_answered[ranks[i]])
            ranks[unheard++] = i;
    return unheard;
}

static void note_unheard(struct host *host, const int *unheard, int count)
{
    host->unheard = memory_duplicate(unheard, count, sizeof *unheard);
    host->unheard_count = count;
    for (int i = 0; i < count; i++)
        roll.hosts[unheard[i]].dead_links++;
}

struct alert_letter {
    int alert;
    struct message why;
};

static void read_letter(const struct letter *letter)
{
    int count = (int)(letter->bytes / sizeof(int));
    if (letter->kind == LETTER_ALERT) {
        const struct alert_letter *news = letter->content;
        raise_alert(news->alert, &news->why);
    } else if (letter->kind == LETTER_CALL && !supervisor.stands_in) {
        struct roll_entry own = own_roll_entry();
        supervisor.was_called |= letter->sender == 0;
        post_send(letter->sender, LETTER_ANSWER, &own, sizeof own);
    } else if (letter->kind == LETTER_ANSWER) {
        roll.replies += !roll.hosts;
        roll.has_answered[letter->sender] |= !roll.hosts;
        if (roll.entries && !roll.hosts)
            roll.entries[letter->sender] = *(const struct roll_entry *)letter->content;
    } else if (letter->kind == LETTER_CALL_THESE && !roll.entries) {
        count = call(letter->content, count, roll_patience_seconds());
        post_send(letter->sender, LETTER_UNHEARD, letter->content, count * sizeof(int));
    } else if (letter->kind == LETTER_UNHEARD && !roll.is_complete) {
        roll.replies++;
        note_unheard(&roll.hosts[roll.host_of_rank[letter->sender]], letter->content, count);
    } else if (letter->kind >= LETTER_IDLE) {
        hear_pulse(letter);
    }
}

static void receive_letters(void)
{
    struct letter letter;
    for (int count = 0; count < 2 * supervisor.size && post_receive(&letter); count++) {
        read_letter(&letter);
        memory_free(letter.content);
    }
}

static int compare_by_host(const void *left, const void *right)
{
    int a = *(const int *)left, b = *(const int *)right;
    int order = strcmp(roll.entries[a].host, roll.entries[b].host);
    return order ? order : a - b;
}

static void list_ranks(int *ranks)
{
    for (int rank = 0; rank < supervisor.size; rank++)
        ranks[rank] = rank;
}

/* Ranks whose host cannot be known count as one host. Answers that come later are too late. */
static void group_by_host(int *ranks)
{
    for (int rank = 0; rank < supervisor.size; rank++)
        if (!roll.has_answered[rank])
            snprintf(roll.entries[rank].host, sizeof roll.entries[rank].host, "%s",
                     roll.host_names ? roll.host_names[rank] : post_host_by_launcher(rank));
    list_ranks(ranks);
    qsort(ranks, supervisor.size, sizeof *ranks, compare_by_host);
    roll.hosts = memory_allocate(supervisor.size, sizeof *roll.hosts);
    roll.host_of_rank = memory_allocate(supervisor.size, sizeof(int));
    for (int i = 0; i < supervisor.size; i++) {
        int rank = ranks[i];
        if (i == 0 || strcmp(roll.entries[rank].host, roll.entries[ranks[i - 1]].host) != 0)
            roll.hosts[roll.host_count++].rank = rank;
        struct host *host = &roll.hosts[roll.host_count - 1];
        if (rank == supervisor.rank || (roll.has_answered[rank] && !roll.has_answered[host->rank]))
            host->rank = rank;
        roll.host_of_rank[rank] = roll.host_count - 1;
    }
}

/* Returns how many have reported. */
static int ask_other_hosts(int *list)
{
    int asked = 0;
    for (int host = 0; host < roll.host_count; host++)
        list[host] = roll.hosts[host].rank;
    for (int host = 0; host < roll.host_count; host++)
        if (list[host] != supervisor.rank && roll.has_answered[list[host]]) {
            post_send(list[host], LETTER_CALL_THESE, list, roll.host_count * sizeof *list);
            asked++;
        }
    await_replies(asked, 1.5 * roll_patience_seconds());
    return roll.replies;
}

/* Calling thousands of hosts may take the others too long, and after a SIGTERM there is no time to ask. A
   missing report must not speak for a silent host, or the caller would be left as the one with dead links. */
static void find_dead_links(int *list)
{
    int unheard = 0, reports = 1;
    for (int host = 0; host < roll.host_count; host++)
        if (!roll.has_answered[roll.hosts[host].rank])
            list[unheard++] = host;
    note_unheard(&roll.hosts[roll.host_of_rank[supervisor.rank]], list, unheard);
    if (roll.host_count > 2 && !roll.is_hurried)
        reports += ask_other_hosts(list);
    for (struct host *host = roll.hosts; host < roll.hosts + roll.host_count; host++)
        if (host->dead_links == reports)
            host->dead_links = roll.host_count - unheard;
}

static int dead_links_of(const struct host *host)
{
    return host->dead_links > host->unheard_count ? host->dead_links : host->unheard_count;
}

/* One dead link leaves two candidates. Two halves that do not hear each other single out nobody. But a
   SIGTERM that follows the silence at once, or the node's shared memory, shows that the trouble is a rank and
   no link. */
static void blame_hosts(void)
{
    bool is_no_link = (roll.is_hurried && ends_were_just_in_touch()) || a_rank_of_the_node_is_stopped();
    for (struct host *one = roll.hosts; one < roll.hosts + roll.host_count; one++)
        for (int i = 0; i < one->unheard_count; i++) {
            struct host *other = &roll.hosts[one->unheard[i]];
            int ours = dead_links_of(one), theirs = dead_links_of(other);
            bool are_alone = ours == 1 && theirs == 1;
            one->is_to_blame |= !is_no_link && (ours > theirs || are_alone);
            other->is_to_blame |= theirs > ours || are_alone;
        }
}

static void mark_lost_ranks(void)
{
    for (int rank = 0; rank < supervisor.size; rank++) {
        const struct host *host = &roll.hosts[roll.host_of_rank[rank]];
        bool is_heard = roll.has_answered[host->rank];
        const char *trouble = NULL;
        if (is_heard && !roll.has_answered[rank])
            trouble = "does not answer, though other ranks of its host do";
        else if (host->is_to_blame && rank == host->rank && !is_heard)
            trouble = "does not answer";
        else if (host->is_to_blame && rank == host->rank)
            trouble = host->unheard_count == roll.host_count - 1 ? "hears from no other host"
                                                                 : "has a dead link to another host";
        if (trouble) {
            roll.entries[rank].breakdown = BREAKDOWN_LOST;
            snprintf(roll.entries[rank].trouble, sizeof roll.entries[rank].trouble, "it %s", trouble);
        }
    }
}

void serve_post(void)
{
    static bool has_sent_alert;
    receive_letters();
    if (node_activity.own->alert && !has_sent_alert) {
        struct alert_letter news = {node_activity.own->alert, node_activity.own->why};
        post_send(0, LETTER_ALERT, &news, sizeof news);
        has_sent_alert = true;
    }
    send_pulse();
    if (!roll.is_wanted || roll.entries)
        return;
    int *list = memory_allocate(supervisor.size, sizeof *list);
    roll.entries = memory_allocate(supervisor.size, sizeof *roll.entries);
    list_ranks(list);
    call(list, supervisor.size, roll.is_hurried ? HURRIED_PATIENCE_SECONDS : roll_patience_seconds());
    group_by_host(list);
    find_dead_links(list);
    blame_hosts();
    mark_lost_ranks();
    memory_free(list);
    roll.is_complete = true;
}

const struct roll_entry *supervisor_roll(int *count)
{
    const struct roll_entry *entries = roll.is_complete && roll.is_wanted ? roll.entries : NULL;
    *count = entries ? supervisor.size : 0;
    return entries;
}

bool has_answered_roll(int rank)
{
    return roll.is_complete && roll.has_answered[rank];
}

/* The thread that serves the post may itself be stuck in MPI. */
int call_roll(bool is_hurried, struct message *why)
{
    roll.is_hurried = is_hurried;
    roll.is_wanted = true;
    double end = clock_seconds() + (is_hurried ? 2 * HURRIED_PATIENCE_SECONDS : 4 * roll_patience_seconds());
    while (supervisor.answers && !roll.is_complete && clock_seconds() < end)
        clock_sleep(NAP_SECONDS);
    roll.is_wanted = roll.is_complete;

    int count, lost = 0;
    const struct roll_entry *entries = supervisor_roll(&count);
    for (int rank = 0; rank < count; rank++)
        if (entries[rank].breakdown == BREAKDOWN_LOST && lost++ < MOST_NAMED)
            message_append(why, "%srank %d on %s %s", *why->text ? "; " : "", rank,
                           *entries[rank].host ? entries[rank].host : "an unknown host",
                           entries[rank].trouble + strlen("it "));
    if (lost > MOST_NAMED)
        message_append(why, "; and %d more", lost - MOST_NAMED);
    if (!*why->text)
        message_set(why, "a rank has made no progress for %g s", supervisor.stall_limit_seconds);
    return lost;
}
