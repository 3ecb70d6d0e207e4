/* What a recording's work waited for: its stream, an event, or the legacy stream. */
#ifndef MILLPOND_REPORT_SCHEDULE_H
#define MILLPOND_REPORT_SCHEDULE_H

#include "report/report.h"

/* A point in a stream: all that had been queued on it by then. */
struct mp_point {
    uint64_t time;
    uint32_t stream;
};

/* A stream was made to wait for an event. */
struct mp_link_between {
    struct mp_point waiter;
    struct mp_point awaited;
};

struct mp_schedule {
    const struct mp_recording *recording;
    /* A stream's work is [firsts[stream], firsts[stream + 1]). */
    size_t *firsts;
    /* For each work: when it was queued or, if that is unknown, when its predecessor was. */
    uint64_t *issued;
    /* All work, nearly in the order of its ends. */
    uint32_t *by_end;
    /* For each device, how many of its streams have work. */
    size_t busy_streams[MP_MOST_DEVICES];
    /* When code was loaded, in order. */
    MP_ARRAY(uint64_t) loads;
    /* By their waiters' streams, then times. */
    MP_ARRAY(struct mp_link_between) links;
    /* For each host wait on an event, in the order of the calls: what the event stood for. */
    MP_ARRAY(struct mp_point) awaited_events;
};

/* False without memory. Release it either way. */
bool mp_schedule_make(struct mp_schedule *schedule, const struct mp_recording *recording);
void mp_schedule_release(struct mp_schedule *schedule);

/* The work that held something up, and by which rule. `work` is NULL if there was none. */
struct mp_dependency {
    const struct mp_recorded_work *work;
    /* MP_CAUSE_OWN_STREAM, MP_CAUSE_EVENT or MP_CAUSE_LEGACY_STREAM. */
    enum mp_cause cause;
};

/* These look only at work that had ended by `deadline`, as whatever was waited for had. */

/* The stream's own last work before a point, or NULL. */
const struct mp_recorded_work *mp_last_work(const struct mp_schedule *schedule,
                                            struct mp_point point, uint64_t deadline);

/* The last to end of all that a point comes after. */
struct mp_dependency mp_point_waits_for(const struct mp_schedule *schedule, struct mp_point point,
                                        uint64_t deadline);

/* The last to end of what had been queued by `time` in a context, or with 0 in any; or NULL. */
const struct mp_recorded_work *mp_last_in_context(const struct mp_schedule *schedule,
                                                  uint32_t context, uint64_t time,
                                                  uint64_t deadline);

/* The same on a device. */
const struct mp_recorded_work *mp_last_on_device(const struct mp_schedule *schedule,
                                                 uint32_t device, uint64_t time, uint64_t deadline);

/* The last to end of all that a work comes after. */
struct mp_dependency mp_work_waits_for(const struct mp_schedule *schedule,
                                       const struct mp_recorded_work *work);

/* What a call that copies waited for before its copy could start. It ends during the call. */
struct mp_dependency mp_copy_waits_for(const struct mp_schedule *schedule,
                                       const struct mp_recorded_call *copy);

/* Whether code was loaded after one work was queued, and by the time that another was. */
bool mp_has_load_between(const struct mp_schedule *schedule, const struct mp_recorded_work *earlier,
                         const struct mp_recorded_work *later);

/* The place in `by_end` of the first work that ends after `time`. */
size_t mp_first_ending_after(const struct mp_schedule *schedule, uint64_t time);

#endif
