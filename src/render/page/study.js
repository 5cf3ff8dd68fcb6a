// The cards of a study: HPCG at several sizes and rank counts.

const STUDY_LOSSES = [
    ["computing", "Slower computing", "pale"], ["imbalance", "Waiting for the busiest rank", "red"],
    ["communication", "Communication", "amber"], ["iterations", "Extra iterations", "purple"], ["setup", "Setup", "teal"],
];

/** @type {(point: Json) => string} */
const sizeName = point => point.local.join(" × ");

/** @type {(point: Json) => string} */
const pointName = point => `${sizeName(point)} on ${counted(point.ranks, "rank")}`;

/** @type {(point: Json) => string} Points are comparable only within one kind. */
const kindName = point => `${point.device}, ${point.backend}, ${point.rules}`;

/** @type {(study: Json[]) => (point: Json) => string} What to put after a name, if the study has several kinds. */
const kindSuffix = study => groups(study, kindName).length > 1 ? point => ` (${kindName(point)})` : () => "";

/** @type {(study: Json[]) => Json[]} Those that are valid, and alike on all ranks. */
const comparablePoints = study => study.filter(point => Number.isFinite(point.efficiency));

/** @type {Cards} */
function studyVerdictCard({study, study_summary: summary}) {
    if (!study)
        return null;
    const valid = /** @type {Json[]} */ (study).filter(point => point.valid), invalid = study.length - valid.length;
    const best = highest(valid, point => point.rating_gflops);
    return card("", "wide", headline([
        invalid > 0 ? badge(`${whole(invalid)} of ${counted(study.length, "point")} not valid`, "bad")
                    : badge(counted(valid.length, "valid point"), valid.length > 0 ? "good" : "doubt"),
        " ", summary.cut_short && badge("Cut short", "doubt"), " ", best?.emulated && badge("Emulated GPU", "doubt"),
        best && bigNumber(figure(best.rating_gflops, 4), "GFLOP/s at best"),
    ], best ? [["Ranks", whole(best.ranks)], ["Size per rank", sizeName(best)], ["Efficiency", percent(best.efficiency)],
               ["Of the limit", percent(best.fraction_of_limit)], ["Memory filled", percent(best.data_fraction)]] : []),
        summary.cut_short && note(`Some points are missing: ${summary.cut_short}.`),
        html("div", {class: "hosts"}, html("span", {}, summary.best + (summary.best_command ? ": " : ".")),
             summary.best_command && html("code", {}, summary.best_command)));
}

/** @type {Cards} */
function studyTableCard({study, study_plan: steps = []}) {
    if (!study)
        return null;
    const missing = /** @type {Json[]} */ (steps).filter(step => !step.finished), suffix = kindSuffix(study);
    return card("Points", "wide", note("The efficiency is the rating per rank, against that of the fewest ranks at that size."),
        sparseTable([
            ["Size per rank", "word", point => sizeName(point) + (point.slabs ? " (slabs)" : "")],
            ["", "word", point => !point.valid && badge("not valid", "bad")],
            ["Ranks", "number", point => whole(point.ranks)], ["Nodes", "number", point => whole(point.nodes)],
            ["Grid", "word", point => point.grid.join(" × ")], ["Iterations", "number", point => whole(point.iterations)],
            ["GFLOP/s", "number", point => figure(point.rating_gflops, 4)],
            ["Per rank", "number", point => figure(point.gflops_per_rank, 4)],
            ["Of the limit", "number", point => percent(point.fraction_of_limit)],
            ["Memory", "number", point => percent(point.data_fraction)],
            ["Efficiency", "number", point => percent(point.efficiency)], ["On", "text", point => suffix(point) && kindName(point)],
        ], study),
        ...missing.map(step => note(`Left out: ${pointName(step)}: ${step.left_out ?? "the study ended before it was done"}.`)));
}

/** @type {(lists: [string, Json[]][], xOf: (point: Json) => number, key: string) => Series[]} */
const studySeries = (lists, xOf, key) => lists.map(([name, points], index) => ({
    name, colour: PALETTE[index % PALETTE.length],
    points: points.map(point => ({
        x: xOf(point), y: point[key] * (key.includes("gflops") ? 1 : 100),
        tip: `${pointName(point)}\n${figure(point.rating_gflops, 4)} GFLOP/s, ${percent(point.fraction_of_limit)} of the limit\n` +
             `efficiency ${percent(point.efficiency)}`,
    })),
}));

const EFFICIENCY_AXIS = {label: "efficiency (%)", holds: [50, 100]};

/** @type {Cards} */
function scalingCards({study = []}) {
    const suffix = kindSuffix(study);
    const sizes = groups(comparablePoints(study), point => sizeName(point) + suffix(point))
        .filter(([, points]) => points[0].ranks < points[points.length - 1].ranks);
    if (sizes.length === 0)
        return null;
    const /** @type {Axis} */ ranksAxis = {label: "ranks", kind: "doubling"};
    const [name, points] = highest(sizes, ([, each]) => each.length);
    const ideal = points.map(({ranks}) => ({x: ranks, y: ranks * points[0].gflops_per_rank, tip: `Without loss, at ${name}`}));
    return [
        card("Rating against ranks", "", lineChart(ranksAxis, {label: "GFLOP/s", kind: "doubling"}, [
            ...studySeries(sizes, point => point.ranks, "rating_gflops"), {name: "Without loss", colour: "grey", dashed: true, points: ideal}])),
        card("Efficiency against ranks", "", lineChart(ranksAxis, EFFICIENCY_AXIS, studySeries(sizes, point => point.ranks, "efficiency"))),
    ];
}

/** @type {Cards} */
function studySizeCards({study = []}) {
    const suffix = kindSuffix(study);
    const counts = groups(comparablePoints(study).sort((a, b) => b.ranks - a.ranks), point => counted(point.ranks, "rank") + suffix(point))
        .filter(([, points]) => groups(points, sizeName).length > 1);
    if (counts.length === 0)
        return null;
    /** @type {(point: Json) => number} */
    const side = ({local}) => Math.cbrt(local[0] * local[1] * local[2]);
    const sideAxis = {label: "size per rank, as the side of a cube"};
    // The fewest ranks are their own reference.
    const scaled = studySeries(counts, side, "efficiency").filter(series => series.points.some(point => point.y !== 100))
        .map(series => ({...series, name: `${series.name}, against the fewest`}));
    const ofLimit = studySeries(counts, side, "fraction_of_limit").map(series => ({...series, name: `${series.name}, of the limit`, dashed: scaled.length > 0}));
    return [
        card("Rating against size", "", lineChart(sideAxis, {label: "GFLOP/s per rank", holds: [0]}, studySeries(counts, side, "gflops_per_rank"))),
        card("Efficiency against size", "", lineChart(sideAxis, EFFICIENCY_AXIS, [...scaled, ...ofLimit])),
    ];
}

/** @type {Cards} */
function studyLossCard({study = []}) {
    const points = comparablePoints(study).filter(point => point.efficiency !== 1), suffix = kindSuffix(study);
    const keys = [{name: "Efficiency", colour: "blue"}, ...STUDY_LOSSES.map(([, name, colour]) => ({name, colour}))];
    /** @type {(point: Json) => number[]} */
    const sharesOf = point => [point.efficiency, ...STUDY_LOSSES.map(([key]) => point.efficiency_lost[key])];
    return points.length > 0 && card("Where the efficiency went", "wide",
        note("Each row adds up to 100%, and a negative share is a gain. Computing slows down where ranks share a memory, " +
             "and with the halo's rows. Only 50 iterations are credited."),
        table([
            ["Point", "word", point => pointName(point) + suffix(point)],
            ["", "bar", point => stack(sharesOf(point).map((share, i) => ({...keys[i], share, name: `${keys[i].name}: ${percent(share)}`})))],
            ...["efficiency", ...STUDY_LOSSES.map(([key]) => key)].map((key, i) => /** @type {Column} */ (
                [key[0].toUpperCase() + key.slice(1), "number", point => percent(Math.round(1000 * sharesOf(point)[i]) / 1000 + 0)])),
        ], points), legend(keys));
}
