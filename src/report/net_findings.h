/* Puts what the network measurements have judged into words, and adds it to the run's findings. */
#pragma once

#include "network/results.h"
#include "report/run_report.h"

void net_findings_links(const struct run *run, enum buffer_kind kind, const struct link_survey *survey);
void net_findings_corruption(const struct run *run, const char *part, const struct corruption *corruption);
void net_findings_noise(const struct run *run, const struct noise *noise);
