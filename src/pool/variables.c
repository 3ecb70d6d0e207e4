#include "pool/variables.h"

#include "os/error.h"
#include "os/os.h"
#include "os/size.h"

#include <stdlib.h>

/* A server's core streams about 4 GB/s, so eight fall short of a PCIe 5 link. */
#define COPY_THREADS 12

static const char *value_of(const char *name)
{
    const char *value = mp_os_variable(name);
    return value && *value ? value : NULL;
}

/* In any letter case, whatever the locale. */
static bool is_word(const char *text, const char *word)
{
    for (; *word; text++, word++) {
        if (*text != *word && !(*word >= 'a' && *text == *word - 'a' + 'A'))
            return false;
    }
    return !*text;
}

static millpond_status read_limit(const char *name, size_t *limit)
{
    const char *value = value_of(name);
    uint64_t bytes = 0;
    if (!value || is_word(value, "none"))
        return MILLPOND_OK;
    if (!mp_size_parse(value, &bytes))
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE,
                       "%s is \"%.64s\", which is not a size such as 2GiB or 512MiB", name, value);
    if (bytes > 0)
        *limit = bytes;
    return MILLPOND_OK;
}

/* `words` ends with NULL. Returns the place of the one that matches, or -1. */
static int find_word(const char *text, const char *const *words)
{
    for (int i = 0; words[i]; i++) {
        if (is_word(text, words[i]))
            return i;
    }
    return -1;
}

static millpond_status read_switch(const char *name, int32_t *setting)
{
    static const char *const words[] = {"1", "0", "on", "off", "true", "false", "yes", "no", NULL};
    const char *value = value_of(name);
    if (!value)
        return MILLPOND_OK;
    int place = find_word(value, words);
    if (place < 0)
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE, "%s is \"%.64s\", which is neither 1 nor 0",
                       name, value);
    *setting = place % 2 == 0 ? MILLPOND_ON : MILLPOND_OFF;
    return MILLPOND_OK;
}

static millpond_status read_kind(const char *name, int32_t *kind)
{
    static const char *const words[] = {"by-use", "pinned",   "write-combined",
                                        "mapped", "pageable", NULL};
    const char *value = value_of(name);
    if (!value)
        return MILLPOND_OK;
    int place = find_word(value, words);
    if (place < 0)
        return mp_fail(
            MILLPOND_ERROR_INVALID_VALUE,
            "%s is \"%.64s\", which is none of by-use, pinned, write-combined, mapped and "
            "pageable",
            name, value);
    *kind = MILLPOND_KIND_BY_USE + place;
    return MILLPOND_OK;
}

static millpond_status read_threads(const char *name, int32_t *threads)
{
    const char *value = value_of(name);
    if (!value)
        return MILLPOND_OK;
    char *end = NULL;
    long count = strtol(value, &end, 10);
    if (*end || count < 1 || count > MP_MOST_COPY_THREADS)
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE,
                       "%s is \"%.64s\", which is not a number from 1 to %d", name, value,
                       MP_MOST_COPY_THREADS);
    *threads = (int32_t)count;
    return MILLPOND_OK;
}

millpond_status mp_host_variables_read(millpond_options *options)
{
    *options = (millpond_options){.size = sizeof *options,
                                  .limit_bytes = MILLPOND_NO_LIMIT,
                                  .host_kind = MILLPOND_KIND_BY_USE,
                                  .copy_threads = COPY_THREADS};
    millpond_status status = read_limit("MILLPOND_HOST_LIMIT", &options->limit_bytes);
    if (status == MILLPOND_OK)
        status = read_kind("MILLPOND_HOST_KIND", &options->host_kind);
    if (status == MILLPOND_OK)
        status = read_threads("MILLPOND_COPY_THREADS", &options->copy_threads);
    return status;
}

millpond_status mp_check_variable_read(bool *is_on)
{
    int32_t setting = MILLPOND_OFF;
    millpond_status status = read_switch("MILLPOND_CHECK", &setting);
    *is_on = setting == MILLPOND_ON;
    return status;
}

millpond_status mp_variables_read(millpond_options *options)
{
    *options = (millpond_options){.size = sizeof *options,
                                  .limit_bytes = MILLPOND_NO_LIMIT,
                                  .shareable = MILLPOND_OFF,
                                  .peer_access = MILLPOND_ON};
    millpond_status status = read_limit("MILLPOND_LIMIT", &options->limit_bytes);
    if (status == MILLPOND_OK)
        status = read_switch("MILLPOND_SHAREABLE", &options->shareable);
    if (status == MILLPOND_OK)
        status = read_switch("MILLPOND_PEER_ACCESS", &options->peer_access);
    return status;
}
