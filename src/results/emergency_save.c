#include "results/emergency_save.h"

#include "base/fault.h"

#include <pthread.h>

static struct emergency_save current = {.exit_code = EXIT_CODE_FAULT};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool is_held;

void results_lock(void)
{
    pthread_mutex_lock(&lock);
    is_held = true;
}

void results_unlock(void)
{
    is_held = false;
    pthread_mutex_unlock(&lock);
}

bool results_are_locked_by_this_thread(void)
{
    return is_held;
}

void emergency_save_set(void (*save)(void *context, const struct message *why), void *context)
{
    current = (struct emergency_save){save, context, EXIT_CODE_FAULT};
}

struct emergency_save emergency_save_exchange(struct emergency_save next)
{
    struct emergency_save replaced = current;
    current = next;
    return replaced;
}

int emergency_save_exit_code(void)
{
    return current.exit_code;
}

bool emergency_save_run(const struct message *why)
{
    results_lock();
    if (current.save)
        current.save(current.context, why);
    return current.save != NULL;
}
