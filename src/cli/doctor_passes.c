#include "cli/doctor_passes.h"

#include "cli/doctor_exam.h"
#include "copy/transfer.h"

/* One load a word, as in a program's own loop. The wide loads of memcpy hide uncached memory. */
static millpond_status read_words(const void *subject, size_t bytes)
{
    const volatile uint64_t *words = ((const struct mp_doctor_buffers *)subject)->host;
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        (void)words[i];
    return MILLPOND_OK;
}

static millpond_status write_words(const void *subject, size_t bytes)
{
    volatile uint64_t *words = ((const struct mp_doctor_buffers *)subject)->host;
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        words[i] = i;
    return MILLPOND_OK;
}

static millpond_status finish(const struct mp_doctor_buffers *buffers, millpond_status status)
{
    if (status != MILLPOND_OK)
        return status;
    return mp_status_of(mp_cuda.stream_synchronize(buffers->stream), "finish a copy");
}

static millpond_status by_driver(const struct mp_doctor_buffers *buffers,
                                 enum mp_direction direction, size_t row_bytes, size_t bytes)
{
    struct mp_transfer transfer = {.direction = direction,
                                   .host = buffers->host,
                                   .device = buffers->device,
                                   .host_pitch = MP_DOCTOR_HOST_PITCH,
                                   .device_pitch = MP_DOCTOR_DEVICE_PITCH,
                                   .row_bytes = row_bytes,
                                   .rows = bytes / row_bytes};
    static const char *const actions[2][2] = {{"upload", "upload rows"},
                                              {"download", "download rows"}};
    CUresult result = mp_transfer_submit(&transfer, buffers->stream);
    return finish(buffers, mp_status_of(result, actions[direction][transfer.rows > 1]));
}

static millpond_status driver_upload(const void *subject, size_t bytes)
{
    return by_driver(subject, MP_UPLOAD, bytes, bytes);
}

static millpond_status driver_download(const void *subject, size_t bytes)
{
    return by_driver(subject, MP_DOWNLOAD, bytes, bytes);
}

static millpond_status driver_upload_2d(const void *subject, size_t bytes)
{
    return by_driver(subject, MP_UPLOAD, MP_DOCTOR_ROW_BYTES, bytes);
}

static millpond_status driver_download_2d(const void *subject, size_t bytes)
{
    return by_driver(subject, MP_DOWNLOAD, MP_DOCTOR_ROW_BYTES, bytes);
}

static void *device_pointer(const struct mp_doctor_buffers *buffers)
{
    return (void *)(uintptr_t)buffers->device;
}

static millpond_status upload(const void *subject, size_t bytes)
{
    const struct mp_doctor_buffers *buffers = subject;
    return finish(buffers,
                  millpond_upload(device_pointer(buffers), buffers->host, bytes, buffers->stream));
}

static millpond_status download(const void *subject, size_t bytes)
{
    const struct mp_doctor_buffers *buffers = subject;
    return finish(
        buffers, millpond_download(buffers->host, device_pointer(buffers), bytes, buffers->stream));
}

static millpond_status upload_2d(const void *subject, size_t bytes)
{
    const struct mp_doctor_buffers *buffers = subject;
    millpond_status status = millpond_upload_2d(
        device_pointer(buffers), MP_DOCTOR_DEVICE_PITCH, buffers->host, MP_DOCTOR_HOST_PITCH,
        MP_DOCTOR_ROW_BYTES, bytes / MP_DOCTOR_ROW_BYTES, buffers->stream);
    return finish(buffers, status);
}

static millpond_status download_2d(const void *subject, size_t bytes)
{
    const struct mp_doctor_buffers *buffers = subject;
    millpond_status status = millpond_download_2d(
        buffers->host, MP_DOCTOR_HOST_PITCH, device_pointer(buffers), MP_DOCTOR_DEVICE_PITCH,
        MP_DOCTOR_ROW_BYTES, bytes / MP_DOCTOR_ROW_BYTES, buffers->stream);
    return finish(buffers, status);
}

const mp_doctor_pass mp_doctor_driver_passes[MP_SPEED_COUNT] = {
    read_words, write_words, driver_upload, driver_download, driver_upload_2d, driver_download_2d};

const mp_doctor_pass mp_doctor_millpond_passes[MP_SPEED_COUNT] = {
    read_words, write_words, upload, download, upload_2d, download_2d};
