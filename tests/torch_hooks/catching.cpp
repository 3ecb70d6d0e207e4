#include "catching.h"

#include "torch_hooks/hooks.h"

#include <stdexcept>
#include <string>
#include <typeinfo>

namespace
{

struct Location {
    const char *function;
    const char *file;
    uint32_t line;
};

struct OutOfMemory : std::exception {
    std::string message;
};

void construct(void *memory, Location /*unused*/, std::string message)
{
    (new (memory) OutOfMemory)->message = std::move(message);
}

} // namespace

void share_error_type(void)
{
    mp_torch_set_error_type(const_cast<std::type_info *>(&typeid(OutOfMemory)),
                            reinterpret_cast<void *>(construct));
}

const char *thrown_by_malloc(size_t bytes, int device)
{
    static std::string words;
    try {
        mp_torch_free(mp_torch_malloc(bytes, device, nullptr), bytes, device, nullptr);
        words = "nothing";
    } catch (const OutOfMemory &error) {
        words = "out of memory: " + error.message;
    } catch (const std::runtime_error &error) {
        words = std::string("runtime error: ") + error.what();
    }
    return words.c_str();
}
