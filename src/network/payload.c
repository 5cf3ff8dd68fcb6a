#include "network/payload.h"

#include "base/random.h"
#include "network/network.h"

#include <string.h>

/* Odd, so no word repeats, and a misplaced piece shows. */
#define WORD_STEP 0x9e3779b97f4a7c15U

static struct corruption seen;

/* Its first byte is never that of a wiped buffer. */
static uint64_t first_word(int sender)
{
    return random_mix((uint64_t)sender + 1) | 0x0100000000000001U;
}

void payload_fill(void *payload, size_t bytes)
{
    uint64_t word = first_word(comm_rank());
    size_t whole = bytes - bytes % sizeof word;
    for (size_t at = 0; at < whole; at += sizeof word, word += WORD_STEP)
        memcpy((char *)payload + at, &word, sizeof word);
    memcpy((char *)payload + whole, &word, bytes - whole);
}

void payload_check(void *payload, size_t bytes, int sender)
{
    payload_check_from(0, payload, bytes, sender);
}

void payload_check_from(size_t offset, void *payload, size_t bytes, int sender)
{
    uint64_t word = first_word(sender) + offset / sizeof word * WORD_STEP, differences = 0;
    size_t whole = bytes - bytes % sizeof word;
    for (size_t at = 0; at < whole; at += sizeof word, word += WORD_STEP) {
        uint64_t arrived;
        memcpy(&arrived, (char *)payload + at, sizeof word);
        differences |= arrived ^ word;
    }
    if (differences || memcmp((char *)payload + whole, &word, bytes - whole) != 0)
        payload_count_corrupted(sender, comm_rank(), bytes);
    memset(payload, 0, bytes);
}

void payload_count_corrupted(int from, int to, size_t bytes)
{
    if (seen.count++ == 0)
        seen = (struct corruption){1, from, to, bytes};
}

struct corruption network_corruption(void)
{
    struct corruption all = seen;
    int64_t count = comm_sum_count(seen.count);
    if (count > 0)
        comm_broadcast_from((int)comm_min(seen.count ? comm_rank() : comm_size()), &all, sizeof all);
    all.count = count;
    seen.count = 0;
    return all;
}
