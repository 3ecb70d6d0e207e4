#include "pool/cost.h"

#include "heap/heap.h"
#include "os/error.h"
#include "pool/structs.h"

#include <stdlib.h>
#include <string.h>

millpond_status mp_predict_costs(struct mp_cost_device device, const size_t *bytes, size_t count,
                                 millpond_cost *costs)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (bytes[i] > MP_MOST_PREDICTED - total)
            return mp_fail(MILLPOND_ERROR_INVALID_VALUE, "the sizes add up to more than %s",
                           mp_size_format(MP_MOST_PREDICTED).text);
        total += bytes[i];
        costs[i] =
            (millpond_cost){.size = sizeof *costs, .padded_bytes = mp_heap_size_for(bytes[i])};
    }
    if (!mp_predict_driver(costs, count) || !mp_predict_pool(device, costs, count))
        return mp_fail_host_memory();
    return MILLPOND_OK;
}

millpond_status millpond_predict_costs(const size_t *bytes, size_t count, millpond_cost *costs)
{
    if (count == 0)
        return MILLPOND_OK;
    millpond_status status = mp_struct_validate(costs, "millpond_cost");
    if (status != MILLPOND_OK)
        return status;
    if (!bytes)
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE, "bytes must not be NULL");
    millpond_cost *predicted = calloc(count, sizeof *predicted);
    if (!predicted)
        return mp_fail_host_memory();
    status = mp_predict_costs(MP_USUAL_DEVICE, bytes, count, predicted);
    /* The caller's structs may be of another version's length. */
    size_t size = costs->size;
    for (size_t i = 0; i < count && status == MILLPOND_OK; i++) {
        char *cost = (char *)costs + i * size;
        memcpy(cost, &size, sizeof size);
        mp_struct_fill(cost, &predicted[i], sizeof *predicted);
    }
    free(predicted);
    return status;
}
