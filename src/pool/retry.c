#include "pool/retry.h"

#include "check/check.h"
#include "os/error.h"
#include "pool/start.h"

/* Other threads may keep filling the quarantine. */
#define MOST_FLUSHES 64

/* Under the process's lock. */
static struct callback {
    millpond_out_of_memory_callback function;
    void *user_data;
} callback;

bool mp_is_worth_retrying(int device, uint64_t bytes, struct mp_retries *retries)
{
    static _Thread_local bool in_callback;
    if (retries->flushes++ < MOST_FLUSHES && mp_check_flush(NULL))
        return true;
    if (mp_process_lock() != MILLPOND_OK)
        return false;
    struct callback copy = callback;
    mp_process_unlock();
    if (!copy.function || in_callback)
        return false;
    struct mp_error_text ours = mp_error_save();
    in_callback = true;
    int again = copy.function(device, bytes, ++retries->callbacks, copy.user_data);
    in_callback = false;
    mp_error_restore(&ours);
    return again != 0;
}

millpond_status millpond_set_out_of_memory_callback(millpond_out_of_memory_callback function,
                                                    void *user_data)
{
    millpond_status status = mp_process_lock();
    if (status != MILLPOND_OK)
        return status;
    callback = (struct callback){function, user_data};
    mp_process_unlock();
    return MILLPOND_OK;
}
