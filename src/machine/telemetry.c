/* Every call into a source is made on a thread of its own. A driver that has lost its card can block a call
   for ever, and then that thread is left behind. It changes `sampler` only under the lock, so what it has
   gathered can still be read. */
#include "machine/telemetry.h"

#include "base/clock.h"
#include "machine/telemetry_source.h"

#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPEN_PATIENCE_SECONDS 20.0 /* NVML may first have to wake the card */
#define LEAST_COUNTER_SECONDS 0.5  /* a card's energy counter moves only about ten times a second */
#define MOST_WATTS 20e3            /* more than that, and the counter was reset */
#define LASTING_SHARE 0.25

const char *const throttle_names[] = {"power_cap",         "clock_setting", "sync_boost", "thermal",
                                      "hardware_slowdown", "power_brake",   NULL};
const char *const throttle_texts[] = {
    "its power cap", "a set clock limit",          "a slower card in its group",
    "too much heat", "a slowdown by its hardware", "a brake by the power supply"};

int64_t card_number(const char *pci_address)
{
    int64_t parts[3];
    for (int i = 0; i < 3; i++) {
        char *end;
        parts[i] = strtol(pci_address, &end, 16) & UINT32_MAX;
        if (end == pci_address || *end != "::."[i])
            return -1;
        pci_address = end + 1;
    }
    return parts[0] << 13 | parts[1] << 5 | parts[2];
}

void *library_load(const char *name, struct message *why)
{
    void *library = dlopen(name, RTLD_NOW);
    const char *error = library ? NULL : dlerror();
    /* Any other error begins with a path, or with a library that this one needs. */
    if (error && strncmp(error, name, strlen(name)) != 0)
        message_set(why, "%s cannot be loaded: %s", name, error);
    return library;
}

any_function *library_function(void *library, const char *name)
{
    union {
        void *object;
        any_function *function;
    } symbol = {dlsym(library, name)};
    return symbol.function;
}

static void mean_add(struct mean *mean, double sum, double weight)
{
    mean->sum += sum;
    mean->weight += weight;
}

static double mean_of(struct mean mean)
{
    return mean.weight > 0 ? mean.sum / mean.weight : 0;
}

/* An interval in which a counter of unknown range wraps or is reset is left out. */
static void add_energy(struct tally *tally, int index, const struct energy_counter *now, double seconds)
{
    struct counter before = tally->energy[index].ticks;
    bool wraps = now->ticks.value < before.value;
    double joules =
        (double)(now->ticks.value - before.value + (wraps ? now->range : 0)) * now->joules_per_tick;
    double interval = seconds - tally->energy[index].seconds;
    if (before.is_read && (!wraps || now->range > 0) &&
        joules < MOST_WATTS * fmax(interval, LEAST_COUNTER_SECONDS))
        mean_add(&tally->energy[index].watts, joules, interval);
    tally->energy[index].ticks = now->ticks;
    tally->energy[index].seconds = seconds;
}

static double growth(struct counter before, struct counter now)
{
    return before.is_read && now.is_read && now.value > before.value ? (double)(now.value - before.value) : 0;
}

/* An idle link slows down to save power. */
static void keep_best(struct pcie_link *best, struct pcie_link now)
{
    best->generation = now.generation > best->generation ? now.generation : best->generation;
    best->width = now.width > best->width ? now.width : best->width;
}

void tally_add(struct tally *tally, const struct reading *reading, double seconds)
{
    for (int i = 0; i < reading->counter_count; i++)
        if (reading->energy[i].ticks.is_read)
            add_energy(tally, i, &reading->energy[i], seconds);
    mean_add(&tally->watts, reading->watts, reading->watts > 0);
    mean_add(&tally->core_mhz, reading->core_mhz, reading->core_mhz > 0);
    mean_add(&tally->memory_mhz, reading->memory_mhz, reading->memory_mhz > 0);
    tally->max_celsius = fmax(tally->max_celsius, reading->celsius);
    if (reading->power_limit_watts > 0)
        tally->power_limit_watts = reading->power_limit_watts;
    keep_best(&tally->pcie, reading->pcie);
    keep_best(&tally->pcie_supported, reading->pcie_supported);
    double periods = growth(tally->last.periods, reading->periods);
    for (int bit = 0; bit < THROTTLE_REASON_COUNT; bit++) {
        if (periods > 0)
            mean_add(&tally->throttled[bit],
                     growth(tally->last.throttled_periods[bit], reading->throttled_periods[bit]) / periods,
                     1);
        else if (reading->has_throttle_reasons)
            mean_add(&tally->throttled[bit], reading->throttle_reasons >> bit & 1, 1);
    }
    tally->last = *reading;
}

static void add_to_meter(struct telemetry *telemetry, int64_t number, double watts)
{
    int i = 0;
    while (i < telemetry->meter_count && telemetry->meters[i].number != number)
        i++;
    telemetry->meter_count += i == telemetry->meter_count;
    telemetry->meters[i].number = number;
    telemetry->meters[i].watts += watts;
    telemetry->mean_watts += watts;
}

struct telemetry tally_summary(const struct tally *tally)
{
    struct telemetry telemetry = {.power_limit_watts = tally->power_limit_watts,
                                  .core_mhz = mean_of(tally->core_mhz),
                                  .memory_mhz = mean_of(tally->memory_mhz),
                                  .max_celsius = tally->max_celsius,
                                  .has_throttle_reasons = tally->throttled[0].weight > 0,
                                  .on_second_die = tally->last.on_second_die,
                                  .pcie = tally->pcie,
                                  .pcie_supported = tally->pcie_supported};
    for (int bit = 0; bit < THROTTLE_REASON_COUNT; bit++) {
        double share = mean_of(tally->throttled[bit]);
        telemetry.throttle_reasons |= (unsigned)(share > 0) << bit;
        telemetry.lasting_reasons |= (unsigned)(share >= LASTING_SHARE) << bit;
    }
    for (int i = 0; i < tally->last.counter_count; i++) {
        struct mean counted = tally->energy[i].watts;
        bool trusts_counter =
            tally->watts.weight == 0 || (counted.sum > 0 && counted.weight >= LEAST_COUNTER_SECONDS);
        double watts = mean_of(trusts_counter ? counted : tally->watts);
        if (watts > 0)
            add_to_meter(&telemetry, tally->last.energy[i].meter, watts);
    }
    return telemetry;
}

/* What a check judges a device by. */
enum question { ASK_ECC, ASK_THROTTLING, ASK_PCIE, ASK_REPAIRS, ASK_LINKS, QUESTION_COUNT };

static const char *const QUESTION_WORDS[QUESTION_COUNT] = {"ECC counts", "throttle reasons", "PCIe link",
                                                           "memory repairs", "links"};

struct ecc_count {
    struct counter last;
    int64_t unreported;
};

static struct {
    const char *root;
    struct rank_info rank;
    const struct source *source; /* or NULL */
    struct message why_none;
    struct tally tally;
    struct ecc_count corrected, uncorrected;
    double ecc_since_seconds, ecc_until_seconds; /* the time of the unreported errors */
    struct gpu_condition condition;
    bool was_answered[QUESTION_COUNT], is_answered[QUESTION_COUNT]; /* ever, and when last asked */
    double interval_seconds;
} sampler;

static struct {
    pthread_t id;
    bool is_running, is_stuck;
    double patience_seconds;
    pthread_mutex_t lock;
    pthread_cond_t asked;
    bool must_stop;
} thread = {.patience_seconds = 5, .lock = PTHREAD_MUTEX_INITIALIZER, .asked = PTHREAD_COND_INITIALIZER};

static void count_ecc(struct ecc_count *count, struct counter now)
{
    count->unreported += (int64_t)growth(count->last, now);
    if (now.is_read)
        count->last = now;
}

static bool note_answer(enum question question, bool is_answered)
{
    sampler.was_answered[question] |= is_answered;
    sampler.is_answered[question] = is_answered;
    return is_answered;
}

static void take_sample(void)
{
    struct reading reading = {0};
    double seconds = clock_seconds(); /* every source reads its energy first */
    sampler.source->read(&reading);
    pthread_mutex_lock(&thread.lock);
    tally_add(&sampler.tally, &reading, seconds);
    count_ecc(&sampler.corrected, reading.ecc_corrected);
    count_ecc(&sampler.uncorrected, reading.ecc_uncorrected);
    if (note_answer(ASK_ECC, reading.ecc_uncorrected.is_read))
        sampler.ecc_until_seconds = seconds;
    note_answer(ASK_THROTTLING, reading.has_throttle_reasons || reading.periods.is_read);
    note_answer(ASK_PCIE, reading.pcie.width > 0);
    pthread_mutex_unlock(&thread.lock);
}

static void take_condition(void)
{
    struct gpu_condition now = {0}, *known = &sampler.condition;
    if (sampler.source->read_condition)
        sampler.source->read_condition(&now);
    pthread_mutex_lock(&thread.lock);
    if (note_answer(ASK_REPAIRS, now.has_repairs)) {
        known->has_repairs = true;
        known->repair_failed = now.repair_failed;
        known->repair_pending = now.repair_pending;
    }
    if (note_answer(ASK_LINKS, now.has_links)) {
        known->has_links = true;
        known->live_links = now.live_links;
    }
    pthread_mutex_unlock(&thread.lock);
}

static double calendar_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static struct timespec moment_of(double seconds)
{
    return (struct timespec){(time_t)seconds, (long)(1e9 * fmod(seconds, 1))};
}

/* Returns whether to go on. A sample may take its rank's core for a moment, and then all ranks wait. So they
   all take theirs at the same time of day. */
static bool await_next_sample(void)
{
    double interval = sampler.interval_seconds;
    struct timespec due = moment_of(interval * ceil(calendar_seconds() / interval + 0.5));
    pthread_mutex_lock(&thread.lock);
    while (!thread.must_stop && pthread_cond_timedwait(&thread.asked, &thread.lock, &due) != ETIMEDOUT)
        continue;
    bool goes_on = !thread.must_stop;
    pthread_mutex_unlock(&thread.lock);
    return goes_on;
}

static void *sample(void *unused)
{
    do
        take_sample();
    while (await_next_sample());
    take_sample();
    take_condition();
    return unused;
}

static void *find_source(void *unused)
{
    static const struct source *const of_gpus[] = {&nvml_source, &rocm_smi_source, &amd_smi_source, NULL},
                                      *const of_cpus[] = {&powercap_source, NULL};
    struct message *why_none = &sampler.why_none;
    for (const struct source *const *source = sampler.rank.device_index >= 0 ? of_gpus : of_cpus; *source;
         source++) {
        struct message why = {""};
        if ((*source)->open(sampler.root, &sampler.rank, &why)) {
            pthread_mutex_lock(&thread.lock);
            sampler.source = *source;
            sampler.ecc_since_seconds = clock_seconds();
            pthread_mutex_unlock(&thread.lock);
            take_sample(); /* for the ECC counts so far */
            take_condition();
            return unused;
        }
        if (why.text[0])
            message_append(why_none, "%s%s", why_none->text[0] ? "; " : "", why.text);
    }
    if (!why_none->text[0])
        message_set(why_none, "none of libnvidia-ml, librocm_smi64 and libamd_smi is on the library path");
    return unused;
}

/* Signals are for the other threads, and would cut a driver's calls short. But a crash whose signal is
   blocked kills the process, past the handler that lets a check go on. */
static void begin_thread(void *(*work)(void *))
{
    sigset_t all, former;
    sigfillset(&all);
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++)
        sigdelset(&all, crashes[i]);
    pthread_sigmask(SIG_BLOCK, &all, &former);
    thread.must_stop = false;
    thread.is_running = pthread_create(&thread.id, NULL, work, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &former, NULL);
}

/* Returns false if the thread is stuck, now or since earlier. */
static bool end_thread(double patience_seconds)
{
    if (thread.is_running) {
        pthread_mutex_lock(&thread.lock);
        thread.must_stop = true;
        pthread_cond_signal(&thread.asked);
        pthread_mutex_unlock(&thread.lock);
        struct timespec limit = moment_of(calendar_seconds() + patience_seconds);
        thread.is_stuck = pthread_timedjoin_np(thread.id, NULL, &limit) != 0;
        thread.is_running = false;
    }
    return !thread.is_stuck;
}

void telemetry_open(const char *root, struct rank_info *rank)
{
    if (!end_thread(thread.patience_seconds))
        return;
    memset(&sampler, 0, sizeof sampler);
    sampler.root = root;
    sampler.rank = *rank;
    begin_thread(find_source);
    if (end_thread(OPEN_PATIENCE_SECONDS))
        *rank = sampler.rank;
}

bool telemetry_is_open(void)
{
    return !thread.is_running && sampler.source;
}

void telemetry_start(double interval_seconds, double patience_seconds)
{
    thread.patience_seconds = patience_seconds;
    if (!end_thread(patience_seconds) || !sampler.source)
        return;
    sampler.tally = (struct tally){0};
    sampler.interval_seconds = interval_seconds;
    begin_thread(sample);
}

static void explain_loss(struct telemetry *telemetry, bool is_stuck)
{
    const char *error = sampler.tally.last.error;
    int question = 0;
    while (question < QUESTION_COUNT && sampler.is_answered[question] == sampler.was_answered[question])
        question++;
    if (is_stuck)
        snprintf(telemetry->lost, sizeof telemetry->lost, "the device's driver stopped answering questions");
    else if (error)
        snprintf(telemetry->lost, sizeof telemetry->lost, "%s reports: %.80s", sampler.source->name, error);
    else if (question < QUESTION_COUNT)
        snprintf(telemetry->lost, sizeof telemetry->lost, "%s stopped giving the device's %s",
                 sampler.source->name, QUESTION_WORDS[question]);
}

static void report_ecc(struct telemetry *telemetry)
{
    telemetry->has_ecc = sampler.uncorrected.last.is_read;
    telemetry->ecc_corrected = sampler.corrected.unreported;
    telemetry->ecc_uncorrected = sampler.uncorrected.unreported;
    telemetry->ecc_uncorrected_since_load = (int64_t)sampler.uncorrected.last.value;
    telemetry->ecc_corrected_per_second =
        (double)telemetry->ecc_corrected / fmax(1, sampler.ecc_until_seconds - sampler.ecc_since_seconds);
    sampler.corrected.unreported = sampler.uncorrected.unreported = 0;
    sampler.ecc_since_seconds = sampler.ecc_until_seconds;
}

struct telemetry telemetry_stop(void)
{
    bool was_loaded = thread.is_running;
    if (!was_loaded)
        telemetry_start(1, thread.patience_seconds);
    bool is_stuck = !end_thread(thread.patience_seconds);

    pthread_mutex_lock(&thread.lock);
    struct telemetry telemetry = tally_summary(&sampler.tally);
    if (!was_loaded)
        telemetry.pcie = (struct pcie_link){0};
    telemetry.condition = sampler.condition;
    report_ecc(&telemetry);
    explain_loss(&telemetry, is_stuck);
    if (sampler.source)
        snprintf(telemetry.source, sizeof telemetry.source, "%s", sampler.source->name);
    /* The power of a part of the time is not the run's. */
    if (is_stuck) {
        telemetry.mean_watts = telemetry.meter_count = 0;
        snprintf(telemetry.missing, sizeof telemetry.missing, "%s", telemetry.lost);
    } else if (!sampler.source) {
        snprintf(telemetry.missing, sizeof telemetry.missing, "%.199s", sampler.why_none.text);
    } else if (telemetry.meter_count == 0) {
        snprintf(telemetry.missing, sizeof telemetry.missing, "%s gives no power for %s",
                 sampler.source->name, telemetry.on_second_die ? "a card's second die" : "the device");
    }
    sampler.tally = (struct tally){0};
    pthread_mutex_unlock(&thread.lock);
    return telemetry;
}
