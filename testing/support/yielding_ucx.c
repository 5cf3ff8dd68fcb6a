/* Preloaded into the tests' MPICH, which polls UCX without ever yielding. With more ranks than cores, each
   message would then wait for the end of another rank's time slice. */
#include <dlfcn.h>
#include <sched.h>

struct ucp_worker;
unsigned ucp_worker_progress(struct ucp_worker *worker);

unsigned ucp_worker_progress(struct ucp_worker *worker)
{
    static unsigned (*progress)(struct ucp_worker *);
    if (!progress)
        *(void **)&progress = dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned events = progress(worker);
    if (events == 0)
        sched_yield();
    return events;
}
