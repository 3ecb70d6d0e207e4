#include "workers.h"

#include "system.h"
#include "thread.h"

#include <stdlib.h>

enum {
    SPARE_WORKER_LIMIT = 8
};

struct waiting_job {
    struct link link;
    struct job job;
};

static pthread_cond_t job_added = PTHREAD_COND_INITIALIZER;
static struct list jobs;

/* Workers that are not in a job, less the jobs that wait for one. */
static size_t spare_workers;

static struct job next_job(void)
{
    while (!jobs.first)
        pthread_cond_wait(&job_added, &emulator_lock);
    struct waiting_job *waiting = CONTAINER(list_take(&jobs), struct waiting_job, link);
    struct job job = waiting->job;
    free(waiting);
    return job;
}

static void *serve(void *unused)
{
    this_thread()->is_worker = true;
    HOLD_LOCK();
    for (bool stays = true; stays;) {
        struct job job = next_job();
        pthread_mutex_unlock(&emulator_lock);
        job.run(job.argument);
        pthread_mutex_lock(&emulator_lock);
        /* Counted first, so that this worker can take the job that finishing sets off. */
        stays = spare_workers < SPARE_WORKER_LIMIT;
        spare_workers += stays;
        if (job.finish)
            job.finish(job.owner);
    }
    return unused;
}

void workers_start(struct job job)
{
    struct waiting_job *waiting = new_zeroed(sizeof *waiting);
    waiting->job = job;
    list_append(&jobs, &waiting->link);
    if (spare_workers == 0) {
        if (!system_start_thread(serve))
            give_up("threads");
        return;
    }
    spare_workers--;
    pthread_cond_signal(&job_added);
}
