// The ranks side by side: in one HPCG run, or each rated by itself.

const LISTED_RANKS = 16, WORST_RANKS = 8;

/** @type {(result: Json) => Json[]} */
const faultsOf = result => /** @type {Json[]} */ (result.findings ?? []).filter(finding => finding.severity === "fault");

/** @type {(findings: Json[]) => Set<number>} */
const ranksOf = findings => new Set(findings.flatMap(finding => finding.ranks));

/** @type {(result: Json) => Set<number>} Those that a finding names for a figure of their own. */
const laggingRanks = result => ranksOf(/** @type {Json[]} */ (result.findings ?? []).filter(finding => finding.factor && !finding.link));

/** @type {(rank: Json) => string} */
const deviceOf = rank => rank.pci_address ? `${rank.device} at ${rank.pci_address}` : rank.device;

/** @type {(rank: Json) => string} */
const rankTitle = rank => `Rank ${rank.rank} on ${rank.host}\n${deviceOf(rank)}`;

/** @type {Column} */
const PEERS_COLUMN = ["Against its peers", "number", rank => percent(rank.share_of_reference)];

/** @type {(isMixed: boolean) => Column[]} */
const placeColumns = isMixed => [
    ["Rank", "word", rank => String(rank.rank)], ["Host", "text", rank => rank.host],
    ["Back end", "word", rank => isMixed && rank.backend],
    ["Device", "text", deviceOf], ["CPUs", "text", rank => rank.cpus],
    ["NUMA", "number", rank => rank.numa_node < 0 ? "–" : whole(rank.numa_node)],
];

/**
 * A table of few ranks, or else a chart of all and a table of the worst.
 * @param {Json[]} ranks In rank order.
 * @param {(rank: Json) => number} badness
 * @param {string} unit
 * @param {(rank: Json) => [colour: string, height: number, name: string][]} partsOf
 * @param {Column[]} columns
 * @param {Json[]} few The order in which to list few ranks.
 * @returns {Child[]}
 */
function sideBySide(ranks, badness, unit, partsOf, columns, few) {
    const longest = extent(ranks.map(rank => partsOf(rank).reduce((sum, [, height]) => sum + height, 0)))[1];
    /** @type {(part: [string, number, string]) => string} */
    const textOf = ([, height, name]) => `${name} ${figure(height, 4)} ${unit}`;
    /** @type {Column[]} */
    const allColumns = [...placeColumns(ranks.some(rank => rank.backend !== ranks[0].backend)), ...columns,
        ["", "bar", rank => stack(partsOf(rank).map(part => ({name: textOf(part), colour: part[0], share: part[1] / longest})))]];
    if (ranks.length <= LISTED_RANKS)
        return [sparseTable(allColumns, few)];

    const scored = ranks.map(rank => ({rank, score: badness(rank)}));
    /** @type {(width: number) => Pillar[]} */
    const pillarsFor = width => runsOf(scored, Math.floor(width / 4)).map(run => {
        const worst = highest(run, each => each.score).rank, parts = partsOf(worst);
        return {from: run[0].rank.rank - 0.5, to: run[run.length - 1].rank.rank + 0.5,
                parts: parts.map(([colour, height]) => [colour, height]),
                tip: [rankTitle(worst), ...parts.map(textOf), ...run.length > 1 ? [`The worst of ${whole(run.length)} ranks`] : []].join("\n")};
    });
    return [columnChart({label: "rank", kind: "count"}, {label: unit}, pillarsFor),
            note("Where ranks outnumber the columns, a column shows its worst."), html("h3", {}, `The worst ${WORST_RANKS}`),
            sparseTable(allColumns, [...scored].sort((a, b) => b.score - a.score).slice(0, WORST_RANKS).map(each => each.rank))];
}

/** @type {(backends: Json[]) => HTMLElement} */
const backendsTable = backends => table([
    ["Back end", "word", kind => kind.name], ["Ranks", "number", kind => whole(kind.ranks)],
    ["Rows", "number", kind => whole(kind.rows)], ["Computing (s)", "number", kind => figure(kind.compute_seconds, 4)],
    ["GFLOP/s", "number", kind => figure(kind.gflops, 4)],
], backends);

/** @type {Cards} */
function ranksCard(result) {
    if (!result.hpcg || result.hpcg.cut_short)
        return null;
    const /** @type {Json[]} */ ranks = result.ranks, named = laggingRanks(result);
    const rowsDiffer = ranks.some(rank => rank.rows !== ranks[0].rows);
    return card("Ranks", "wide",
        note("All ranks take equally long. A slow one computes for longer, and the others wait for it."),
        result.hpcg.backends?.length > 1 && backendsTable(result.hpcg.backends),
        legend([{name: "Computing", colour: "blue"}, {name: "Waiting", colour: "pale"},
                ...named.size ? [{name: "Computing, and named in the findings", colour: "red"}] : []]),
        ...sideBySide(ranks, rank => (rank.share_of_reference ? 1 / rank.share_of_reference : rank.compute_seconds / result.hpcg.seconds) +
                (named.has(rank.rank) ? 1e6 : 0), "seconds", rank => [
            [named.has(rank.rank) ? "red" : "blue", rank.compute_seconds, "computing"], ["pale", rank.wait_seconds, "waiting"],
        ], [
            ["Rows", "number", rank => rowsDiffer && whole(rank.rows)],
            ["Computing (s)", "number", rank => figure(rank.compute_seconds, 4)],
            PEERS_COLUMN,
            ["Waiting (s)", "number", rank => figure(rank.wait_seconds)],
        ], ranks));
}

/** @type {Cards} */
function soloVerdictCard({solo, check}) {
    if (!solo || check)
        return null;
    const failed = /** @type {Json[]} */ (solo.devices).filter(device => device.outcome === "failed").length;
    return card("", "wide",
        headline([failed ? badge(`${counted(failed, "device")} failed`, "bad") : badge("Each device by itself"), " ",
                  solo.cut_short && badge("Cut short", "bad"), " ", solo.emulated && badge("Emulated GPU", "doubt"),
                  bigNumber(figure(solo.median_gflops, 4), "GFLOP/s on the median device")],
                 [["Devices", whole(solo.devices.length)], ["Slowest", `${figure(solo.least_gflops, 4)} GFLOP/s`],
                  ["Fastest", `${figure(solo.greatest_gflops, 4)} GFLOP/s`], ...efficiencyStats(solo)]),
        solo.cut_short && html("p", {}, `Cut short: ${solo.cut_short}`),
        note("Each rank solved a problem of its own, all at once. This is not an HPCG rating of the machine."));
}

/** @type {Cards} */
function devicesCard(result) {
    if (!result.solo?.devices.length)
        return null;
    const named = laggingRanks(result);
    const devices = /** @type {Json[]} */ (result.solo.devices).map(device => Object.assign({}, result.ranks[device.rank], device));
    const places = new Map(devices.map((device, place) => [device, place])); // they are stored worst first
    /** @type {(device: Json) => number} */
    const badness = device => (device.outcome === "failed" ? 2 : Number(named.has(device.rank))) - Number(places.get(device)) / devices.length;
    return card("Devices, worst first", "wide", ...sideBySide(
        [...devices].sort((a, b) => a.rank - b.rank), badness, "GFLOP/s",
        device => [[named.has(device.rank) || device.outcome === "failed" ? "red" : "blue", device.rating_gflops, "rating"]], [
            ["Checks", "word", ({outcome}) => outcome === "failed" ? badge(outcome, "bad") : outcome],
            ["Cause", "text", device => device.failure_text ?? device.failed_check],
            ["Read (GB/s)", "number", device => figure(device.bandwidth_gbs)],
            ["GFLOP/s", "number", device => figure(device.rating_gflops, 4)],
            PEERS_COLUMN,
        ], devices));
}
