#include "calls.h"

#include <climits>
#include <cstdio>
#include <cstring>
#include <execinfo.h>
#include <link.h>
#include <unistd.h>

namespace
{

bool holds(const dl_phdr_info *module, ElfW(Addr) address)
{
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) &segment = module->dlpi_phdr[i];
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_memsz)
            return true;
    }
    return false;
}

void print_build_id(const unsigned char *notes, size_t length)
{
    for (size_t at = 0; at < length;) {
        ElfW(Nhdr) note;
        memcpy(&note, notes + at, sizeof note);
        at += sizeof note + (note.n_namesz + 3UL) / 4 * 4;
        for (size_t i = 0; note.n_type == NT_GNU_BUILD_ID && i < note.n_descsz; i++)
            printf("%02x", notes[at + i]);
        at += (note.n_descsz + 3UL) / 4 * 4;
    }
}

int print_frame(dl_phdr_info *module, size_t /*size*/, void *frame)
{
    ElfW(Addr) address = reinterpret_cast<ElfW(Addr)>(frame) - module->dlpi_addr;
    if (!holds(module, address))
        return 0;
    printf("%lx ", static_cast<unsigned long>(address));
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) &segment = module->dlpi_phdr[i];
        if (segment.p_type == PT_NOTE)
            print_build_id(reinterpret_cast<unsigned char *>(module->dlpi_addr + segment.p_vaddr),
                           segment.p_memsz);
    }
    char program[PATH_MAX] = "";
    bool is_program = !*module->dlpi_name && readlink("/proc/self/exe", program, PATH_MAX - 1) > 0;
    printf(" %s\n", is_program ? program : module->dlpi_name);
    return 1;
}

} // namespace

void cuMemAlloc(int line)
{
    void *frames[48];
    int count = backtrace(frames, 48);
    printf("%d\n", line);
    for (int i = 0; i < count; i++)
        dl_iterate_phdr(print_frame, frames[i]);
}
