// The health of nodes and devices: the verdicts of a check, and telemetry.

const LISTED_NODES = 16, LISTED_CAUSES = 256;

/** @type {(nodes: Json[], verdict: string) => Json[]} */
const withVerdict = (nodes, verdict) => nodes.filter(node => node.verdict === verdict);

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
        hostsToCopy("Failed", withVerdict(nodes, "failed").map(node => node.host)),
        hostsToCopy("Untested", withVerdict(nodes, "untested").map(node => node.host)),
        note(`Each node was compared with ${limits.join(", ")}. Steps: ` +
             `${/** @type {Json[]} */ (check.steps).map(step => `${inWords(step.name)} (${inWords(step.outcome)})`).join(", ")}.`));
}

/** @type {(value: number, unit?: string) => string} */
const withUnit = (value, unit = "") => !Number.isFinite(value) ? ""
    : `${Number.isInteger(value) ? whole(value) : figure(value, 4)} ${unitName(unit)}`.trim();

/** @type {Cards} */
function nodesCard({nodes = []}) {
    const causes = [...withVerdict(nodes, "failed"), ...withVerdict(nodes, "untested")]
        .flatMap(node => /** @type {Json[]} */ (node.causes.length > 0 ? node.causes : [{}]).map(cause => ({node, cause})));
    const passed = withVerdict(nodes, "passed").sort((a, b) => a.rating_gflops - b.rating_gflops);
    return [
        causes.length > 0 && card("Nodes that did not pass", "wide", ...longTable([
            ["Host", "text", ({node}) => html("b", {}, node.host)], ["", "word", ({node}) => badge(node.verdict, node.verdict)],
            ["Cause", "word", ({cause}) => inWords(cause.kind ?? "")],
            ["Figure", "number", ({cause}) => withUnit(cause.figure, cause.unit)],
            ["Limit", "number", ({cause}) => withUnit(cause.limit, cause.unit)],
            ["Factor", "number", ({cause}) => factorCell(cause)], ["", "text", ({cause}) => cause.text],
        ], causes, LISTED_CAUSES, ({node, cause}) => `${node.host} ${node.verdict} ${inWords(cause.kind ?? "")} ${cause.text}`)),
        passed.length > 0 && card("Nodes that passed, slowest first", "wide", ...longTable([
            ["Host", "text", node => node.host], ["Ranks", "number", node => whole(node.ranks)],
            ["GPUs", "number", node => node.gpus > 0 && whole(node.gpus)], ["GFLOP/s", "number", node => figure(node.rating_gflops, 4)],
        ], passed, LISTED_NODES, node => node.host)),
    ];
}

/** @type {(run: Json) => [string, string][]} */
const efficiencyStats = run => run?.gflops_per_watt > 0 ? [["GFLOP/s per watt", figure(run.gflops_per_watt)]] : [];

/** @type {Cards} */
function telemetryCard({hpcg, solo, findings, ranks = []}) {
    const run = hpcg ?? solo ?? {}, named = ranksOf(faultsOf({findings}).filter(finding => !finding.link));
    // Ranks that share a card or a node's packages all hold its figures.
    const devices = groups(/** @type {Json[]} */ (ranks).filter(rank => rank.telemetry), rank => rank.device_uuid ?? `${rank.host} ${rank.pci_address}`)
        .map(([, sharers]) => ({...sharers[0].telemetry, rank: sharers[0], isNamed: sharers.some(rank => named.has(rank.rank))}))
        .sort((a, b) => b.isNamed - a.isNamed || (b.max_celsius ?? 0) - (a.max_celsius ?? 0));
    return (devices.length > 0 || run.energy_joules > 0) && card("Energy and telemetry", "wide",
        run.energy_joules > 0 && html("p", {}, `The timed sets took ${figure(run.energy_joules)} J at ${figure(run.mean_watts)} W, ` +
            `which gives ${figure(run.gflops_per_watt)} GFLOP/s per watt. That covers ${run.energy_covers}.`),
        devices.length > 1 && note("Devices that a fault names come first, and then the hottest."),
        ...devices.length > 0 ? longTable([
            ["Host", "text", ({rank, isNamed}) => isNamed ? badge(rank.host, "fault") : rank.host], ["Device", "text", ({rank}) => deviceOf(rank)],
            ["Power (W)", "number", device => figure(device.mean_watts)], ["Limit (W)", "number", device => whole(device.power_limit_watts)],
            ["Core (MHz)", "number", device => whole(device.core_mhz)], ["Memory (MHz)", "number", device => whole(device.memory_mhz)],
            ["Hottest (°C)", "number", device => whole(device.max_celsius)],
            ["Throttled by", "text", device => inWords(device.throttle_reasons?.join(", ") ?? "")],
            ["ECC corrected", "number", device => whole(device.ecc_corrected)],
            ["ECC uncorrected", "number", device => whole(device.ecc_uncorrected)],
            ["GPU links", "number", device => whole(device.live_links)],
            ["PCIe", "number", ({pcie}) => pcie?.generation && pcie.width && `Gen${pcie.generation} ×${pcie.width}`],
            ["", "text", device => device.lost],
        ], devices, LISTED_RANKS, ({rank}) => rank.host) : []);
}
