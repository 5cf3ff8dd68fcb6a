#include "backend/host/host.h"

#include "base/clock.h"

struct device *host_open(int threads)
{
    struct device *device = memory_allocate(1, sizeof *device);
    device->threads = threads;
    device->scalars[SCALAR_ONE] = 1;
    return device;
}

void host_close(struct device *device)
{
    memory_free(device);
}

const char *host_describe(struct device *device)
{
    return device->description.text;
}

void host_wait(struct device *device)
{
    (void)device;
}

struct memory_use host_memory_use(struct device *device)
{
    (void)device;
    return memory_use();
}

double host_read_scalar(struct device *device, enum scalar scalar)
{
    return device->scalars[scalar];
}

void host_write_scalar(struct device *device, enum scalar scalar, double value)
{
    device->scalars[scalar] = value;
}

/* MPI receives straight into the ghost values. */
void host_unpack(struct matrix *a)
{
    (void)a;
}

double host_ratio(const struct device *device, struct ratio ratio)
{
    return ratio.sign * device->scalars[ratio.numerator] / device->scalars[ratio.denominator];
}

enum { LINE_WORDS = 8, PREFETCH_LINES = 16, STREAM_COUNTS = 4, MOST_STREAMS = 1 << (STREAM_COUNTS - 1) };

/* One word of a cache line brings in all of it, so this needs no wide vector instructions to be bound by
   memory alone. One core reads faster from several streams than from one. */
static uint64_t read_lines(const uint64_t *words, size_t lines, size_t streams, bool prefetches)
{
    /* An odd distance keeps the streams in different cache sets. */
    size_t stream_lines = (lines / streams - 1) | 1;
    uint64_t sum = 0;
    for (size_t line = 0; line < stream_lines; line++) {
        for (size_t stream = 0; stream < streams; stream++) {
            const uint64_t *word = words + LINE_WORDS * (stream * stream_lines + line);
            if (prefetches)
                __builtin_prefetch(word + (size_t)LINE_WORDS * PREFETCH_LINES);
            sum += *word;
        }
    }
    return sum;
}

static struct read_pass time_pass(const uint64_t *words, int threads, size_t share_lines, size_t streams,
                                  bool prefetches)
{
    uint64_t sum = 0;
    struct read_pass pass = {.bytes = (double)(threads * share_lines * LINE_WORDS * sizeof *words),
                             .began_seconds = clock_seconds()};
#pragma omp parallel for num_threads(threads) schedule(static, 1) reduction(+ : sum)
    for (int thread = 0; thread < threads; thread++)
        sum += read_lines(words + thread * share_lines * LINE_WORDS, share_lines, streams, prefetches);
    pass.ended_seconds = clock_seconds();
    __asm__ volatile("" : : "r"(sum));
    return pass;
}

void host_time_reads(struct device *device, size_t bytes, void (*together)(void), struct read_pass *passes)
{
    int threads = device->threads;
    size_t line_bytes = LINE_WORDS * sizeof(uint64_t),
           share_lines = bytes / line_bytes / threads + MOST_STREAMS;
    size_t share_words = share_lines * LINE_WORDS;
    uint64_t *words = memory_allocate(threads * share_lines + PREFETCH_LINES, line_bytes);
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int thread = 0; thread < threads; thread++)
        for (size_t word = thread * share_words; word < (thread + 1) * share_words; word++)
            words[word] = word;

    for (int pass = 0; pass < BANDWIDTH_PASSES; pass++) {
        together();
        passes[pass] =
            time_pass(words, threads, share_lines, (size_t)1 << pass / 2 % STREAM_COUNTS, pass % 2);
    }
    memory_free(words);
}
