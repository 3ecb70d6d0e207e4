#include "holdings.h"

#include "calls.h"
#include "lanes.h"
#include "report.h"
#include "table.h"
#include "workers.h"

#include <stdlib.h>

struct user_object {
    struct object object;
    CUhostFn destructor;
    void *argument;
    /* All references, and those of them that the program holds itself. */
    uint64_t references;
    uint64_t own_references;
    /* The work of the launches that have held it. */
    struct clock launches;
};

struct holding {
    struct user_object *user_object;
    uint64_t count;
};

struct holdings {
    struct holding *items;
    size_t count;
    size_t capacity;
};

static struct table user_object_table = {.kind = HANDLE_USER_OBJECT,
                                         .object_bytes = sizeof(struct user_object)};

static CUresult find(CUuserObject handle, unsigned count, struct user_object **user_object)
{
    *user_object = table_find(&user_object_table, (uintptr_t)handle);
    if (!*user_object)
        report_bad_handle("user object", (uintptr_t)handle);
    return *user_object && count > 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static void release(struct user_object *user_object, uint64_t count)
{
    user_object->references -= count;
    if (user_object->references > 0)
        return;
    /* Each launch held a reference to its end, so the destructor tells the host of them all. */
    order_learn(&user_object->launches);
    clock_clear(&user_object->launches);
    workers_start((struct job){.run = user_object->destructor, .argument = user_object->argument});
    table_destroy(&user_object_table, &user_object->object);
}

static CUresult give_up_own(struct user_object *user_object, unsigned count)
{
    if (count > user_object->own_references) {
        violation("the caller gives up references to a user object that it does not hold");
        return CUDA_ERROR_INVALID_VALUE;
    }
    user_object->own_references -= count;
    return CUDA_SUCCESS;
}

struct holdings *holdings_create(void)
{
    return new_zeroed(sizeof(struct holdings));
}

struct holdings *holdings_copy(const struct holdings *holdings)
{
    struct holdings *copy = holdings_create();
    copy->items = new_copy(holdings->items, holdings->count * sizeof *holdings->items);
    copy->count = holdings->count;
    copy->capacity = holdings->count;
    for (size_t i = 0; i < holdings->count; i++)
        holdings->items[i].user_object->references += holdings->items[i].count;
    return copy;
}

struct holdings *holdings_copy_for_launch(const struct holdings *holdings, const struct clock *work)
{
    for (size_t i = 0; i < holdings->count; i++)
        order_after(&holdings->items[i].user_object->launches, work);
    return holdings_copy(holdings);
}

static struct holding *find_holding(struct holdings *holdings, const struct user_object *wanted)
{
    for (size_t i = 0; i < holdings->count; i++) {
        if (holdings->items[i].user_object == wanted)
            return &holdings->items[i];
    }
    return NULL;
}

CUresult holdings_add(struct holdings *holdings, CUuserObject handle, unsigned count,
                      unsigned flags)
{
    struct user_object *user_object = NULL;
    TRY(find(handle, count, &user_object));
    if (flags == CU_GRAPH_USER_OBJECT_MOVE)
        TRY(give_up_own(user_object, count));
    else if (flags == 0)
        user_object->references += count;
    else
        return CUDA_ERROR_INVALID_VALUE;

    struct holding *holding = find_holding(holdings, user_object);
    if (!holding) {
        holdings->items =
            make_room(holdings->items, &holdings->capacity, holdings->count + 1, sizeof *holding);
        holding = &holdings->items[holdings->count++];
        *holding = (struct holding){.user_object = user_object};
    }
    holding->count += count;
    return CUDA_SUCCESS;
}

CUresult holdings_remove(struct holdings *holdings, CUuserObject handle, unsigned count)
{
    struct user_object *user_object = NULL;
    TRY(find(handle, count, &user_object));
    struct holding *holding = find_holding(holdings, user_object);
    if (!holding || holding->count < count)
        return CUDA_ERROR_INVALID_VALUE;
    holding->count -= count;
    if (holding->count == 0)
        *holding = holdings->items[--holdings->count];
    release(user_object, count);
    return CUDA_SUCCESS;
}

void holdings_destroy(void *holdings)
{
    struct holdings *doomed = holdings;
    for (size_t i = 0; i < doomed->count; i++)
        release(doomed->items[i].user_object, doomed->items[i].count);
    free(doomed->items);
    free(doomed);
}

CUresult cuUserObjectCreate(CUuserObject *handle, void *argument, CUhostFn destructor,
                            unsigned count, unsigned flags)
{
    ENTER(cuUserObjectCreate);
    if (!handle || !destructor || count == 0 || flags != CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)
        return CUDA_ERROR_INVALID_VALUE;
    struct user_object *user_object = table_create(&user_object_table);
    user_object->destructor = destructor;
    user_object->argument = argument;
    user_object->references = count;
    user_object->own_references = count;
    *handle = object_handle(&user_object->object);
    return CUDA_SUCCESS;
}

CUresult cuUserObjectRetain(CUuserObject handle, unsigned count)
{
    ENTER(cuUserObjectRetain);
    struct user_object *user_object = NULL;
    TRY(find(handle, count, &user_object));
    user_object->references += count;
    user_object->own_references += count;
    return CUDA_SUCCESS;
}

CUresult cuUserObjectRelease(CUuserObject handle, unsigned count)
{
    ENTER(cuUserObjectRelease);
    struct user_object *user_object = NULL;
    TRY(find(handle, count, &user_object));
    TRY(give_up_own(user_object, count));
    release(user_object, count);
    return CUDA_SUCCESS;
}
