/* Whether a run is valid and official, and why not, in words. */
#pragma once

#include "report/run_report.h"

#include <stdio.h>

const char *check_name(enum check check);
const char *outcome_name(enum outcome outcome);
const char *shortfall_name(enum shortfall shortfall);

/* What the check measured, beside what is allowed. */
struct message check_describe(enum check check, const struct result *result);
struct message shortfall_describe(enum shortfall shortfall, const struct run *run);

bool any_check_failed(const struct result *result);

void verdict_print_passed_checks(FILE *stream, const struct result *result);
void verdict_print(FILE *stream, const struct run *run);
