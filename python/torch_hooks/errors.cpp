// Only c10::OutOfMemoryError becomes torch.OutOfMemoryError, and only that makes a convolution fall
// back to a smaller workspace. To include its header would tie the package to one release of
// PyTorch, so it is built with PyTorch's own constructor and thrown through the C++ ABI.
#include "torch_hooks/errors.h"

#include "torch_hooks/hooks.h"

#include <cxxabi.h>
#include <stdexcept>
#include <string>

namespace
{

struct SourceLocation {
    const char *function;
    const char *file;
    uint32_t line;
};

using Constructor = void (*)(void *error, SourceLocation location, std::string message);

// c10::Error takes 128 bytes in PyTorch 2.11, and its subclass adds none.
constexpr size_t ERROR_BYTES = 2048;

// Set once, before PyTorch has the hooks.
std::type_info *error_type;
Constructor construct_error;

void destroy(void *error)
{
    static_cast<std::exception *>(error)->~exception();
}

[[noreturn]] void throw_out_of_memory(const std::string &message)
{
    if (!error_type || !construct_error)
        throw std::runtime_error(message);
    void *error = abi::__cxa_allocate_exception(ERROR_BYTES);
    try {
        construct_error(error, SourceLocation{"millpond_malloc", "millpond", 0}, message);
    } catch (...) {
        abi::__cxa_free_exception(error);
        throw;
    }
    abi::__cxa_throw(error, error_type, destroy);
}

} // namespace

void mp_torch_set_error_type(void *type, void *constructor)
{
    error_type = static_cast<std::type_info *>(type);
    construct_error = reinterpret_cast<Constructor>(constructor);
}

void mp_torch::throw_error(millpond_status status)
{
    std::string cause = std::string("Millpond: ") + millpond_last_error();
    // Libraries that search for a batch size look for PyTorch's first words.
    if (status == MILLPOND_ERROR_OUT_OF_MEMORY)
        throw_out_of_memory("CUDA out of memory. " + cause);
    throw std::runtime_error(cause);
}
