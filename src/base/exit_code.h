/* The program's exit codes. */
#pragma once

enum exit_code {
    EXIT_CODE_OK = 0,
    EXIT_CODE_INVALID = 1,   /* an invalid result, a corrupted payload or a regression */
    EXIT_CODE_BAD_INPUT = 2, /* also a problem that does not fit */
    EXIT_CODE_FAULT = 3,     /* device, MPI, memory or file */
};
