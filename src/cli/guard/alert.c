#include "cli/guard/alert.h"

#include "comm/board.h"

#include <unistd.h>

static atomic_int first_alert;

void alert_raise(int alert)
{
    atomic_compare_exchange_strong(&first_alert, &(int){ALERT_NONE}, alert);
    sem_post(&board.own->woken);
}

int alert_raised(void)
{
    return first_alert;
}

void alert_await_end(void)
{
    for (;;)
        pause();
}
