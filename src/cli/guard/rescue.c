#include "cli/guard/rescue.h"

#include "base/exit_code.h"

#include <pthread.h>

static struct rescue current = {.exit_code = EXIT_CODE_FAULT};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool is_held;

void rescue_hold(void)
{
    pthread_mutex_lock(&lock);
    is_held = true;
}

void rescue_release(void)
{
    is_held = false;
    pthread_mutex_unlock(&lock);
}

bool rescue_is_held_by_this_thread(void)
{
    return is_held;
}

void rescue_set(void (*save)(void *context, const struct message *why), void *context)
{
    current = (struct rescue){save, context, EXIT_CODE_FAULT};
}

struct rescue rescue_exchange(struct rescue rescue)
{
    struct rescue replaced = current;
    current = rescue;
    return replaced;
}

int rescue_exit_code(void)
{
    return current.exit_code;
}

bool rescue_run(const struct message *why)
{
    rescue_hold();
    if (current.save)
        current.save(current.context, why);
    return current.save != NULL;
}
