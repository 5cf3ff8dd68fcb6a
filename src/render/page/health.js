// The health of nodes and devices: the verdicts of a check, and telemetry.

const LISTED_NODES = 16, LISTED_CAUSES = 256;

/** @type {Record<string, string>} From the worst. */
const NODE_MOODS = {failed: "bad", untested: "doubt", passed: "good"};

/** @type {Cards} */
function checkVerdictCard({check, nodes, solo}) {
    if (!check)
        return null;
    const {min_gflops: rating, min_link_gbs: rate, max_latency_usec: latency, baseline} = check.limits ?? {};
    const limits = ["its peers", rating && `${figure(rating)} GFLOP/s for a device`, rate && `${figure(rate)} GB/s for a link`,
                    latency && `a latency of ${figure(latency)} µs`, baseline && `its past in ${baseline}`].filter(Boolean);
    return card("", "wide",
        headline([check.failed > 0 ? badge(`${counted(check.failed, "node")} failed`, "bad")
                      : check.untested > 0 ? badge(`${counted(check.untested, "node")} untested`, "doubt")
                      : badge("Every node passed", "good"), " ",
                  check.cut_short && badge("Cut short", "bad"), " ", solo?.emulated && badge("Emulated GPU", "doubt"),
                  bigNumber(whole(check.passed), `of ${counted(nodes.length, "node")} passed`)],
                 [["Failed", whole(check.failed)], ["Untested", whole(check.untested)],
                  ["Median device", `${figure(solo?.median_gflops, 4)} GFLOP/s`], ...efficiencyStats(solo),
                  ["Time", `${figure(check.seconds)} s`]]),
        check.cut_short && html("p", {}, `Cut short: ${check.cut_short}`),
        note(`Each node was held against ${limits.join(", ")}. Steps: ` +
             `${/** @type {Json[]} */ (check.steps).map(step => `${inWords(step.name)} (${inWords(step.outcome)})`).join(", ")}.`));
}

/** @type {(value: number, unit?: string) => string} */
const withUnit = (value, unit = "") => !Number.isFinite(value) ? ""
    : `${Number.isInteger(value) ? whole(value) : figure(value, 4)} ${unitName(unit)}`.trim();

/** @type {Cards} */
function nodesCard({nodes = [], findings = []}) {
    const order = Object.keys(NODE_MOODS), /** @type {Json[]} */ all = nodes;
    const causes = all.filter(node => node.verdict !== "passed").sort((a, b) => order.indexOf(a.verdict) - order.indexOf(b.verdict))
        .flatMap(node => /** @type {Json[]} */ (node.causes.length > 0 ? node.causes : [{}]).map(cause => ({node, cause})));
    const passed = all.filter(node => node.verdict === "passed").sort((a, b) => a.rating_gflops - b.rating_gflops);
    const findingWith = new Map(/** @type {Json[]} */ (findings).map(finding => [finding.text, finding]));
    return [
        causes.length > 0 && card("Nodes that did not pass", "wide", ...longTable([
            ["Host", "text", ({node}) => html("b", {}, node.host)], ["", "word", ({node}) => badge(node.verdict, NODE_MOODS[node.verdict])],
            ["Cause", "word", ({cause}) => inWords(cause.kind ?? "")],
            ["Figure", "number", ({cause}) => withUnit(cause.figure, cause.unit)],
            ["Limit", "number", ({cause}) => withUnit(cause.limit, cause.unit)],
            factorColumn("Factor", ({cause}) => findingWith.get(cause.text)), ["", "text", ({cause}) => cause.text],
        ], causes, LISTED_CAUSES, ({node, cause}) => `${node.host} ${node.verdict} ${inWords(cause.kind ?? "")} ${cause.text}`)),
        passed.length > 0 && card("Nodes that passed, slowest first", "wide", ...longTable([
            ["Host", "text", node => node.host], ["Ranks", "number", node => whole(node.ranks)],
            ["GPUs", "number", node => node.gpus > 0 && whole(node.gpus)], ["GFLOP/s", "number", node => figure(node.rating_gflops, 4)],
        ], passed, LISTED_NODES, node => node.host)),
    ];
}

/** @type {(run: Json) => [string, string][]} */
const efficiencyStats = run => run?.gflops_per_watt > 0 ? [["GFLOP/s per watt", figure(run.gflops_per_watt)]] : [];

/** The other reasons, such as a power cap, are usual under load. */
const THROTTLE_FAULTS = ["thermal", "hardware_slowdown", "power_brake"];

/** @type {(rank: Json) => number} Errors, then faults, then heat. */
const telemetryConcern = ({telemetry}) => (telemetry.ecc_uncorrected > 0 ? 1e6 : 0) + (telemetry.ecc_corrected > 0 ? 1e3 : 0) +
    (THROTTLE_FAULTS.some(reason => telemetry.throttle_reasons?.includes(reason)) ? 1e4 : 0) + (telemetry.max_celsius ?? 0);

/** @type {Cards} */
function telemetryCard({hpcg, solo, ranks = []}) {
    const run = hpcg ?? solo ?? {};
    // Ranks that share a card or a node's packages all hold its figures.
    const devices = groups(/** @type {Json[]} */ (ranks).filter(rank => rank.telemetry), rank => rank.device_uuid ?? `${rank.host} ${rank.pci_address}`)
        .map(([, [rank]]) => ({...rank.telemetry, rank, concern: telemetryConcern(rank)})).sort((a, b) => b.concern - a.concern);
    return (devices.length > 0 || run.energy_joules > 0) && card("Energy and telemetry", "wide",
        run.energy_joules > 0 && html("p", {}, `The timed sets took ${figure(run.energy_joules)} J at ${figure(run.mean_watts)} W, ` +
            `which gives ${figure(run.gflops_per_watt)} GFLOP/s per watt. That covers ${run.energy_covers}.`),
        devices.length > 1 && note("Devices with errors or throttling come first, and then the hottest."),
        ...devices.length > 0 ? longTable([
            ["Host", "text", ({rank}) => rank.host], ["Device", "text", ({rank}) => deviceOf(rank)],
            ["Power (W)", "number", device => figure(device.mean_watts)], ["Limit (W)", "number", device => whole(device.power_limit_watts)],
            ["Core (MHz)", "number", device => whole(device.core_mhz)], ["Memory (MHz)", "number", device => whole(device.memory_mhz)],
            ["Hottest (°C)", "number", device => whole(device.max_celsius)],
            ["Throttled by", "text", ({throttle_reasons: reasons = []}) => reasons.length > 0 && html("span", {},
                .../** @type {string[]} */ (reasons).flatMap(reason => [badge(inWords(reason), THROTTLE_FAULTS.includes(reason) ? "bad" : ""), " "]))],
            ["ECC corrected", "number", device => whole(device.ecc_corrected)],
            ["ECC uncorrected", "number", ({ecc_uncorrected: count}) => count > 0 ? badge(whole(count), "bad") : whole(count)],
        ], devices, LISTED_RANKS, ({rank}) => rank.host) : []);
}
