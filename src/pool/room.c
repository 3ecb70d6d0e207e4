#include "pool/room.h"

uint64_t mp_room_bytes(const struct mp_room *room)
{
    uint64_t bytes = mp_min(mp_device_room(room->pool->device), room->device_bytes);
    return mp_round_down(bytes, mp_pool_smallest_page(room->pool));
}

/* An integrated GPU can get memory that is not free, by pushing out the host's caches. */
void mp_room_measure(struct mp_room *room)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    if (!room->pool->device->integrated &&
        mp_cuda.mem_get_info(&free_bytes, &total_bytes) == CUDA_SUCCESS)
        room->device_bytes = mp_min(room->device_bytes, free_bytes);
}

void mp_room_note_growth(struct mp_room *room, uint64_t bytes)
{
    room->device_bytes = mp_excess(room->device_bytes, bytes);
}

void mp_room_note_refusal(struct mp_room *room, uint64_t bytes)
{
    room->device_bytes = bytes - 1;
    mp_room_measure(room);
}
