#include "pool/variables.h"

#include "os/error.h"
#include "os/size.h"

#include <stdlib.h>

static const char *value_of(const char *name)
{
    const char *value = getenv(name); /* NOLINT(concurrency-mt-unsafe) */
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

static millpond_status read_switch(const char *name, int32_t *setting)
{
    static const char *const words[] = {"1", "0", "on", "off", "true", "false", "yes", "no"};
    const char *value = value_of(name);
    if (!value)
        return MILLPOND_OK;
    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++) {
        if (is_word(value, words[i])) {
            *setting = i % 2 == 0 ? MILLPOND_ON : MILLPOND_OFF;
            return MILLPOND_OK;
        }
    }
    return mp_fail(MILLPOND_ERROR_INVALID_VALUE, "%s is \"%.64s\", which is neither 1 nor 0", name,
                   value);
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
