/* The parts of an HPCG run's output. They only format. */
#pragma once

#include "base/message.h"
#include "probes/hpcg/diagnosis.h"
#include "probes/hpcg/result.h"

#include <stdio.h>

/* The text report, with the keys of reference HPCG 3.1 in their order. */
void hpcg_text_print(FILE *stream, const struct run *run);

/* What the check measured, beside what is allowed. */
struct message check_describe(enum check check, const struct result *result);

bool any_check_failed(const struct result *result);

/* A line for each check that had this outcome. */
void checks_print(FILE *stream, const struct result *result, enum outcome outcome);

/* As the JSON has it. */
const char *shortfall_name(enum shortfall shortfall);

/* Completes "An official run needs". */
struct message shortfall_describe(enum shortfall shortfall, const struct run *run);

/* The verdict, the failed checks and the shortfalls. */
void verdict_print(FILE *stream, const struct run *run);

/* A line each on the transport and the levels' sweep schedules, where there was a choice. */
void summary_print_schedules(FILE *stream, const struct result *result);

/* Each kernel's real memory traffic, and the rating against the limit that the bandwidth sets. */
void summary_print_traffic(FILE *stream, const struct result *result);

/* What the energy covers, or why it is not known; empty if there is nothing to say. */
struct message energy_describe(const struct run *run);

/* The back ends' shares, the energy, and then the lines that scripts written for rocHPCG read. */
void summary_print(FILE *stream, const struct run *run);
