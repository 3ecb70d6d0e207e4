/* What must hold after a fault, judged by what the emulator and the host's allocator have seen. */
#ifndef MILLPOND_TESTS_FAULTS_AUDIT_H
#define MILLPOND_TESTS_FAULTS_AUDIT_H

#include "support/suite.h"

/* The device memory in use, less the contexts' own and the other process's. */
uint64_t device_bytes_in_use(void);

/* Expects the status and the last error to name the run's fault. */
void expect_fault_to_be_named(const char *call, millpond_status status);

/* All is freed and returned, and the test's streams are gone. Spare events may stay, and these. */
void expect_no_leak(uint64_t events_kept);

#endif
