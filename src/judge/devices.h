/* Judges ranks and their devices, alike for a run, for --solo and for a check. */
#pragma once

#include "results/findings.h"
#include "results/ranks.h"

/* The rows are of rank_time_schema or solo_device_schema, in any order. Each gains its share of its peers'
   speed. Returns a finding for each case, worst first: a device that is both slow and throttled counts as
   throttled, and the ranks on one card share what it reports of its state. Without `judges_slowing`, a rank
   is not blamed for taking longer in its last sets. */
struct findings devices_judge(const struct table *devices, bool judges_slowing);

/* The same by nothing but what the devices report. */
struct findings devices_judge_reports(const struct table *devices);

/* Completes "Rank 3" or "The job of n1". False if it is not broken, and its results are right. */
bool device_describe_failure(const struct solo_device *device, const char *when, struct message *text);

/* For a run or --solo: spells out the worst few cases of each kind, and counts the rest. Frees `cases`. */
void findings_add_device_cases(struct findings *findings, struct findings *cases);

/* Folds a second measurement of a device, or of a rank in its node's job, into the first. Whatever failed in
   either counts, but a lag or a slowing only if both show it. */
void device_take_retest(struct solo_device *first, const struct solo_device *second);
