/* The `hpcg` section of the JSON result. */
#pragma once

#include "report/json_tree.h"
#include "report/run_report.h"

void hpcg_json_fill(json_t *hpcg, const struct run *run);
