#include "pool/debts.h"

#include "host/pools.h"
#include "os/error.h"
#include "pool/blocks.h"
#include "pool/free.h"
#include "pool/host.h"

/* Room for the full quarantines of a few contexts. */
#define MOST_DEBTS 4096

struct debt {
    void *block;
    bool is_host;
    /* Once this has ended, the address may be another block's. */
    struct mp_context *context;
};

static struct mp_lock lock;
static struct debt debts[MOST_DEBTS];
static size_t debt_count;

static struct mp_context *context_of_host_block(const void *block)
{
    struct mp_host_pool *pool = mp_host_lock_holder(block);
    if (!pool)
        return NULL;
    struct mp_context *context = atomic_load(&pool->context);
    mp_unlock(&pool->lock);
    return context;
}

static struct mp_context *context_of_device_block(const void *block)
{
    struct mp_pool *pool = mp_pool_holding(block);
    return pool ? atomic_load(&pool->context) : NULL;
}

void mp_debt_note(void *block, bool is_host)
{
    struct debt debt = {block, is_host,
                        is_host ? context_of_host_block(block) : context_of_device_block(block)};
    mp_lock(&lock);
    if (debt.context && debt_count < MOST_DEBTS)
        debts[debt_count++] = debt;
    mp_unlock(&lock);
}

static bool pay(const struct debt *debt)
{
    if (!mp_context_is_alive(debt->context))
        return true;
    struct mp_error_text outer = mp_error_save();
    millpond_status status = debt->is_host ? mp_free_host(debt->block, MILLPOND_ANY_STREAM)
                                           : mp_free(debt->block, MILLPOND_ANY_STREAM);
    mp_error_restore(&outer);
    return status == MILLPOND_OK || status == MILLPOND_ERROR_INVALID_POINTER;
}

void mp_debts_pay(void)
{
    mp_lock(&lock);
    while (debt_count > 0 && pay(&debts[debt_count - 1]))
        debt_count--;
    mp_unlock(&lock);
}
