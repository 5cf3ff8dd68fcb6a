#include "results/ranks.h"

#define INFO(member) COLUMN(struct rank_info, member), #member
static const struct column rank_columns[] = {
    {INFO(rank)},
    {INFO(host)},
    {INFO(backend), .is_condition = true},
    {INFO(device)},
    {INFO(device_index)},
    {INFO(pci_address)},
    {INFO(device_uuid), .presence = PRESENT_IF_KNOWN},
    {INFO(promised_gbs), .presence = PRESENT_IF_NONZERO},
    {INFO(cpus)},
    {INFO(numa_node)},
    {INFO(threads), .is_condition = true},
    {INFO(cores)},
    {INFO(node_gpus)},
};
const struct schema rank_schema = {SCHEMA(struct rank_info, rank_columns), "ranks", SUBJECT_DEVICE};

static const struct column time_columns[] = {
    {COLUMN(struct rank_result, rows), "rows", .is_condition = true},
    {COLUMN(struct rank_result, compute_seconds), "compute_seconds", .unit = "s", LESS_IS_BETTER},
    {COLUMN(struct rank_result, wait_seconds), "wait_seconds", .unit = "s"},
    {COLUMN(struct rank_result, share_of_reference), "share_of_reference", .presence = PRESENT_IF_NONZERO},
};
const struct schema rank_time_schema = {SCHEMA(struct rank_result, time_columns), "ranks", SUBJECT_DEVICE};

static const struct column position_columns[] = {{COLUMN(struct rank_result, position), "position"}};
const struct schema rank_position_schema = {SCHEMA(struct rank_result, position_columns), "ranks",
                                            SUBJECT_DEVICE};

static bool tells_throttling(const void *row)
{
    return ((const struct rank_result *)row)->telemetry.has_throttle_reasons;
}

static bool counts_ecc_errors(const void *row)
{
    return ((const struct rank_result *)row)->telemetry.has_ecc;
}

static bool tells_repairs(const void *row)
{
    return ((const struct rank_result *)row)->telemetry.condition.has_repairs;
}

static bool tells_links(const void *row)
{
    return ((const struct rank_result *)row)->telemetry.condition.has_links;
}

#define CONDITION(member) COLUMN(struct rank_result, telemetry.condition.member), "telemetry." #member
#define TELEMETRY(member) COLUMN(struct rank_result, telemetry.member), "telemetry." #member
static const struct column telemetry_columns[] = {
    {TELEMETRY(source), .presence = PRESENT_IF_KNOWN},
    {TELEMETRY(mean_watts), .unit = "W", .presence = PRESENT_IF_NONZERO},
    {TELEMETRY(power_limit_watts), .unit = "W", .presence = PRESENT_IF_NONZERO},
    {TELEMETRY(core_mhz), .unit = "MHz", MORE_IS_BETTER, .presence = PRESENT_IF_NONZERO},
    {TELEMETRY(memory_mhz), .unit = "MHz", MORE_IS_BETTER, .presence = PRESENT_IF_NONZERO},
    {TELEMETRY(max_celsius), .unit = "C", .presence = PRESENT_IF_NONZERO},
    {TELEMETRY(throttle_reasons), .flags = throttle_names, .applies = tells_throttling},
    {TELEMETRY(ecc_corrected), .applies = counts_ecc_errors},
    {TELEMETRY(ecc_uncorrected), .applies = counts_ecc_errors},
    {TELEMETRY(ecc_corrected_per_second), .applies = counts_ecc_errors},
    {TELEMETRY(ecc_uncorrected_since_load), .applies = counts_ecc_errors},
    {CONDITION(repair_failed), .applies = tells_repairs},
    {CONDITION(repair_pending), .applies = tells_repairs},
    {CONDITION(live_links), .applies = tells_links},
    {TELEMETRY(pcie.generation), .presence = PRESENT_IF_NONZERO},
    {TELEMETRY(pcie.width), .presence = PRESENT_IF_NONZERO},
    {TELEMETRY(pcie_supported.generation), .presence = PRESENT_IF_NONZERO},
    {TELEMETRY(pcie_supported.width), .presence = PRESENT_IF_NONZERO},
    {TELEMETRY(lost), .presence = PRESENT_IF_KNOWN},
};
const struct schema rank_telemetry_schema = {SCHEMA(struct rank_result, telemetry_columns), "ranks",
                                             SUBJECT_DEVICE};

static const struct column solo_columns[] = {
    {COLUMN(struct solo_summary, is_emulated), "emulated"},
    {COLUMN(struct solo_summary, cut_short), "cut_short", .presence = PRESENT_IF_KNOWN},
    {COLUMN(struct solo_summary, least_gflops), "least_gflops", .unit = "GFLOP/s", MORE_IS_BETTER},
    {COLUMN(struct solo_summary, median_gflops), "median_gflops", .unit = "GFLOP/s", MORE_IS_BETTER},
    {COLUMN(struct solo_summary, greatest_gflops), "greatest_gflops", .unit = "GFLOP/s", MORE_IS_BETTER},
    {COLUMN(struct solo_summary, relative_error), "relative_error"},
};
const struct schema solo_schema = {SCHEMA(struct solo_summary, solo_columns), "solo", SUBJECT_JOB,
                                   .is_single = true};

static bool is_broken(const void *row)
{
    return solo_is_broken(row);
}

const char *const solo_outcome_names[] = {"passed", "failed", "skipped", "unfinished", NULL};
static const char *const end_names[] = {"finished", "cut_short", "missing", "unopened",
                                        "fault",    "hung",      "silent",  NULL};

#define DEVICE(member) COLUMN(struct solo_device, member), #member
static const struct column device_columns[] = {
    {DEVICE(rating_gflops), "rating", "GFLOP/s", MORE_IS_BETTER, .digits = 4},
    {DEVICE(reference_gflops), "peers", "GFLOP/s", .presence = PRESENT_IF_NONZERO, .digits = 4},
    {COLUMN(struct solo_device, rank.share_of_reference), "share_of_reference", "share", "%",
     .presence = PRESENT_IF_NONZERO, .is_share = true},
    {DEVICE(bandwidth_gbs), "read", "GB/s", MORE_IS_BETTER, .digits = 4},
    {DEVICE(outcome), "checks", .words = solo_outcome_names},
    {COLUMN(struct solo_device, rank.info.rank), "rank", "rank"},
    {COLUMN(struct solo_device, rank.info.host), .heading = "host"},
    {COLUMN(struct solo_device, rank.info.device), .heading = "device"},
    {COLUMN(struct solo_device, rank.info.pci_address), .heading = "at", .presence = PRESENT_IF_KNOWN},
    {DEVICE(failed_check), .presence = PRESENT_IF_KNOWN},
    {COLUMN(struct solo_device, end), "failure", .words = end_names, .applies = is_broken},
    {COLUMN(struct solo_device, trouble), "failure_text", .applies = is_broken},
    {DEVICE(iterations)},
    {DEVICE(sets)},
    {DEVICE(stray_sets)},
};
const struct schema solo_device_schema = {SCHEMA(struct solo_device, device_columns), "solo.devices",
                                          SUBJECT_DEVICE};
