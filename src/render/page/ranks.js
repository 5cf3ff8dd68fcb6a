// The ranks side by side: in one HPCG run, or each rated by itself.

const LISTED_RANKS = 16, WORST_RANKS = 8;
const SLOW_KINDS = ["slow_rank", "imbalance", "throttling"];

/** @type {(result: Json, kinds: string[]) => Set<number>} The ranks that findings of these kinds name. */
const ranksNamed = (result, kinds) => new Set(/** @type {Json[]} */ (result.findings ?? [])
    .filter(finding => kinds.includes(finding.kind)).flatMap(finding => finding.ranks));

/** @type {(rank: Json) => string} */
const deviceOf = rank => rank.pci_address ? `${rank.device} at ${rank.pci_address}` : rank.device;

/** @type {(rank: Json) => string} */
const rankTitle = rank => `Rank ${rank.rank} on ${rank.host}\n${deviceOf(rank)}`;

/** @type {(ranks: Json[], of: (rank: Json) => number) => (rank: Json) => number} Against the median of its own kind. */
function shareOfPeers(ranks, of) {
    /** @type {(rank: Json) => string} */
    const kindOf = rank => `${rank.backend} ${rank.device}`;
    const medians = new Map(groups(ranks, kindOf).map(([kind, peers]) => [kind, median(peers.map(of))]));
    return rank => (of(rank) ?? NaN) / (medians.get(kindOf(rank)) ?? NaN);
}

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
    const /** @type {Json[]} */ ranks = result.ranks, named = ranksNamed(result, SLOW_KINDS);
    const share = shareOfPeers(ranks, rank => rank.compute_seconds), rowsDiffer = ranks.some(rank => rank.rows !== ranks[0].rows);
    return card("Ranks", "wide",
        note("All ranks take equally long. A slow one computes for longer, and the others wait for it. " +
             "Each is held against the median of the ranks with its back end and kind of device."),
        result.hpcg.backends?.length > 1 && backendsTable(result.hpcg.backends),
        legend([{name: "Computing", colour: "blue"}, {name: "Waiting", colour: "pale"},
                ...named.size ? [{name: "Computing, and named in the findings", colour: "red"}] : []]),
        ...sideBySide(ranks, rank => (share(rank) || 0) + (named.has(rank.rank) ? 1e6 : 0), "seconds", rank => [
            [named.has(rank.rank) ? "red" : "blue", rank.compute_seconds, "computing"], ["pale", rank.wait_seconds, "waiting"],
        ], [
            ["Rows", "number", rank => rowsDiffer && whole(rank.rows)],
            ["Computing (s)", "number", rank => figure(rank.compute_seconds, 4)],
            ["Of the median", "number", rank => percent(share(rank))],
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
    const named = ranksNamed(result, SLOW_KINDS);
    const devices = /** @type {Json[]} */ (result.solo.devices).map(device => Object.assign({}, result.ranks[device.rank], device));
    const share = shareOfPeers(devices, device => device.rating_gflops);
    /** @type {(device: Json) => number} */
    const badness = device => (device.outcome === "failed" ? 2e6 : named.has(device.rank) ? 1e6 : 0) - (share(device) || 0);
    return card("Devices, worst first", "wide", ...sideBySide(
        [...devices].sort((a, b) => a.rank - b.rank), badness, "GFLOP/s",
        device => [[named.has(device.rank) || device.outcome === "failed" ? "red" : "blue", device.rating_gflops, "rating"]], [
            ["Checks", "word", ({outcome}) => outcome === "failed" ? badge(outcome, "bad") : outcome],
            ["Cause", "text", device => device.failure_text ?? device.failed_check],
            ["Read (GB/s)", "number", device => figure(device.bandwidth_gbs)],
            ["GFLOP/s", "number", device => figure(device.rating_gflops, 4)],
            ["Of the median", "number", device => percent(share(device))],
        ], devices));
}
