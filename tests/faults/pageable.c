#include "pageable.h"

#include "os/size.h"
#include "support/runner.h"

#include <string.h>
#include <sys/mman.h>

/* A prime, so that a chunk in the wrong place shows. */
#define PERIOD 251

struct pageable pageable_new(size_t bytes)
{
    unsigned char *memory =
        mmap(NULL, 2 * bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    expect(memory != MAP_FAILED, "cannot map memory");
    for (size_t i = 0; i < PERIOD; i++)
        memory[i] = (unsigned char)(i + 1);
    for (size_t done = PERIOD; done < bytes; done *= 2)
        memcpy(memory + done, memory, mp_min(done, bytes - done));
    return (struct pageable){memory, memory + bytes, bytes};
}

void pageable_expect_round_trip(const struct pageable *pageable)
{
    expect(memcmp(pageable->source, pageable->target, pageable->bytes) == 0,
           "the copies succeeded, but the bytes differ");
}
