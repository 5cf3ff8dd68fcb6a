// The cards of an HPCG run.

/** @type {(hpcg: Json) => [string, Json][]} */
const failedChecks = hpcg => Object.entries(hpcg.checks).filter(([, check]) => check.outcome === "failed");

/** @type {(hpcg: Json) => HTMLElement} */
function verdictBadge(hpcg) {
    if (hpcg.cut_short)
        return badge("Cut short", "bad");
    if (hpcg.valid)
        return hpcg.official ? badge("VALID and official", "good") : badge("VALID but not official", "good");
    return failedChecks(hpcg).length > 0 ? badge("INVALID", "bad") : badge("Not validated", "doubt");
}

/** @type {(chosen: string, trials: Json[]) => HTMLElement} */
function transportNote(chosen, trials) {
    const {seconds} = trials.find(trial => trial.name === chosen), other = trials.find(trial => trial.name !== chosen);
    return note(`The transport is ${chosen}, which was ${figure(other.seconds / seconds)} times as fast as ${other.name}: ` +
                `an iteration's exchanges and sums took ${figure(1e6 * seconds)} µs against ${figure(1e6 * other.seconds)} µs.`);
}

/** @type {(hpcg: Json, ranks: number) => [string, string][]} A mean over GPUs and CPUs would describe neither. */
const perRankStats = (hpcg, ranks) => /** @type {Json[]} */ (hpcg.backends ?? [{gflops: hpcg.rating_gflops, ranks}])
    .map(kind => [kind.name ? `Per ${kind.name} rank` : "Per rank", `${figure(kind.gflops / kind.ranks)} GFLOP/s`]);

/** @type {Cards} */
const verdictCard = ({hpcg, ranks}) => hpcg && card("", "wide",
    headline([verdictBadge(hpcg), " ", hpcg.emulated && badge("Emulated GPU", "doubt"),
              bigNumber(figure(hpcg.rating_gflops, 4), hpcg.valid ? "GFLOP/s" : "GFLOP/s, which is no score")], [
        ["Of the limit", percent(hpcg.fraction_of_limit)],
        ...perRankStats(hpcg, ranks.length), ...efficiencyStats(hpcg),
        ["Read bandwidth", `${figure(hpcg.bandwidth_gbs)} GB/s`],
        ["Timed sets", whole(hpcg.sets)],
        ["Memory filled", percent(Math.floor(1000 * (hpcg.data_fraction ?? hpcg.memory_fraction ?? NaN)) / 1000)],
    ]),
    ...failedChecks(hpcg).map(([name, check]) => html("p", {}, `Check ${name} failed: ${check.text}.`)),
    ...partsOfLimit(hpcg).slice(1, 2).map(loss => hpcg.gap_to_limit && loss.share > 0 && html("p", {}, html("b", {}, "Main loss. "), `${loss.name} of the limit.`)),
    hpcg.transport_trials && transportNote(hpcg.transport, hpcg.transport_trials),
    !hpcg.official && note(`An official run needs ${hpcg.official_missing_text.join(", and ")}.`));

const LOSSES = [
    ["traffic", "Extra traffic", "grey"], ["kernels", "Kernels below the bandwidth", "pale"],
    ["imbalance", "Waiting for the busiest rank", "red"], ["communication", "Communication", "amber"],
    ["iterations", "Extra iterations", "purple"], ["setup", "Setup", "teal"],
];

/** @type {(hpcg: Json) => (Key & {share: number})[]} The rating, and then the losses from the largest. */
function partsOfLimit(hpcg) {
    // Rounding the running sum makes the shares add up, and agree with the finding's.
    let sum = 0;
    const [rating, ...losses] = [{name: "Rating", colour: "blue", share: hpcg.fraction_of_limit}, ...hpcg.gap_to_limit
        ? LOSSES.map(([key, name, colour]) => ({key, name, colour, share: hpcg.gap_to_limit[key]}))
        : [{name: "Gap", colour: "pale", share: 1 - hpcg.fraction_of_limit}]]
        .map(part => ({key: "", ...part, share: (-Math.round(1000 * sum) + Math.round(1000 * (sum += part.share))) / 1000}));
    const kernels = losses.find(loss => loss.key === "kernels");
    if (kernels && hpcg.too_small_share) {
        const share = Math.min(Math.round(1000 * hpcg.too_small_share) / 1000, kernels.share);
        losses.push({key: "", name: "A problem too small for the device", colour: "green", share});
        kernels.share -= share;
    }
    return [rating, ...losses.filter(loss => Math.abs(loss.share) >= 0.0005).sort((a, b) => b.share - a.share)]
        .map(part => ({...part, name: `${part.name}: ${percent(part.share)}`}));
}

/** @type {Cards} */
function limitCard({hpcg}) {
    if (!hpcg)
        return null;
    const parts = partsOfLimit(hpcg);
    return card("Rating against the limit", "wide",
        note(`The measured read bandwidth allows ${figure(hpcg.limit_gflops, 4)} GFLOP/s, at the least traffic of the ` +
             "vendor rule set." + (parts.some(part => part.share < 0)
                 ? " A negative share is a gain on that." : "")),
        stack(parts, "tall"), legend(parts));
}

/** @type {(hpcg: Json) => Column[]} */
const timeColumns = hpcg => [
    ["", "bar", row => stack([{name: `${figure(row.seconds)} s`, colour: "blue", share: row.seconds / hpcg.seconds}])],
    ["Share", "number", row => percent(row.seconds / hpcg.seconds)],
    ["Seconds", "number", row => figure(row.seconds)],
    ["GB/s moved", "number", row => figure(row.moved_bytes / row.seconds / 1e9)],
];

/** @type {Cards} */
const timeCards = ({hpcg}) => hpcg && [
    card("Time by kernel", "", note("On rank 0, waiting included."), table(
        [["Kernel", "word", row => row.name], ...timeColumns(hpcg), ["GFLOP/s", "number", row => figure(row.gflops)]],
        hpcg.kernels)),
    card("Time by multigrid level", "", note("The parts of MG, from the finest level."), table(
        [["Level", "word", row => String(hpcg.levels.indexOf(row))], ...timeColumns(hpcg),
         ["Equations", "number", row => whole(row.equations)]], hpcg.levels)),
];

/** @type {Cards} */
function convergenceCard({hpcg}) {
    if (!hpcg)
        return null;
    /** @type {(name: string, colour: string, residuals: number[]) => Series} */
    const history = (name, colour, residuals) => ({name, colour, points: residuals.map((y, i) =>
        ({x: i + 1, y, tip: `${name}, iteration ${i + 1}\n${figure(y, 4)}`}))});
    const ends = [0, Math.max(hpcg.optimized_residuals.length, hpcg.reference_residuals.length)];
    const curves = [["Reference", hpcg.reference_residuals], ["Optimized", hpcg.optimized_residuals]];
    return card("Convergence", "",
        note(`Each set runs ${counted(hpcg.iterations, "iteration")}, of which 50 are credited. ` +
             `The tolerance is ${figure(hpcg.tolerance, 4)}.`),
        lineChart({label: "iteration", kind: "count"}, {label: "residual over the initial one", kind: "log"}, [
            {...history("Reference", "amber", hpcg.reference_residuals), thick: true},
            history("Optimized", "blue", hpcg.optimized_residuals),
            {name: "Tolerance", colour: "grey", dashed: true,
             points: ends.map(x => ({x, y: hpcg.tolerance, tip: `Tolerance\n${figure(hpcg.tolerance, 4)}`}))},
        ]),
        table([["", "word", ([name]) => name], ["Iterations", "number", ([, residuals]) => whole(residuals.length)],
               ["First residual", "number", ([, residuals]) => figure(residuals[0], 4)],
               ["Last residual", "number", ([, residuals]) => figure(residuals[residuals.length - 1], 4)]],
              curves.filter(([, residuals]) => residuals.length > 0)));
}

/** @type {(sets: {index: number, end: number, rating: number}[]) => Point} One point for a run of sets. */
function pointOfSets(sets) {
    const ratings = sets.map(set => set.rating), [low, high] = extent(ratings), y = ratings.reduce((a, b) => a + b) / ratings.length;
    const last = sets[sets.length - 1];
    const tip = sets.length === 1 ? `Set ${last.index}, ending at ${figure(last.end)} s\n${figure(y, 4)} GFLOP/s`
        : `Sets ${sets[0].index} to ${last.index}, ending at ${figure(last.end)} s\n` +
          `mean ${figure(y, 4)} GFLOP/s, from ${figure(low, 4)} to ${figure(high, 4)}`;
    return y > 0 ? {x: last.end, y, low, high, tip} : {x: last.end, y: NaN, tip};
}

/** @type {Cards} */
function setsCard({hpcg}) {
    if (!hpcg)
        return null;
    let end = 0;
    const sets = /** @type {number[]} */ (hpcg.set_seconds).map((seconds, index) =>
        ({index, end: end += seconds, rating: hpcg.set_ratings_gflops[index]}));
    const points = runsOf(sets, 200).map(pointOfSets), rating = hpcg.rating_gflops;
    const [low, high] = extent(hpcg.set_ratings_gflops);
    return card("Rating of each set", "",
        note(`${counted(sets.length, "set")} in ${figure(hpcg.seconds, 4)} s` +
             (sets.length > 1 ? `, from ${figure(low, 4)} to ${figure(high, 4)} GFLOP/s.` : ".")),
        lineChart({label: "time in the timed sets (s)"}, {label: "GFLOP/s", holds: [0.9 * rating, 1.05 * rating]}, [
            {name: points.length < sets.length ? "Mean and range of neighbouring sets" : "Set", colour: "blue", points},
            {name: "Whole run", colour: "grey", dashed: true,
             points: [0, end].map(x => ({x, y: rating, tip: `Whole run\n${figure(rating, 4)} GFLOP/s`}))},
        ]),
        sets.length > 1 && table([
            ["", "word", ([name]) => name], ["Set", "number", ([, set]) => whole(set.index)],
            ["Ending at (s)", "number", ([, set]) => figure(set.end)], ["GFLOP/s", "number", ([, set]) => figure(set.rating, 4)],
        ], [["First", sets[0]], ["Last", sets[sets.length - 1]], ["Slowest", highest(sets, set => -set.rating)],
            ["Fastest", highest(sets, set => set.rating)]]));
}

/** @type {Cards} */
function schedulesCard({hpcg}) {
    const trials = /** @type {Json[]} */ (hpcg?.levels ?? []).flatMap((level, depth) => !level.schedule ? []
        : /** @type {Json[]} */ (level.schedule_trials?.length > 0 ? level.schedule_trials : [{name: level.schedule}])
            .map(trial => ({...trial, depth, order: level.order, isChosen: trial.name === level.schedule})));
    return trials.length > 0 && card("Smoother schedules", "wide",
        note("Each way to launch a level's smoother that was tried, with its time in one V-cycle on the slowest rank."),
        sparseTable([
            ["Level", "word", trial => String(trial.depth)], ["ms", "word", trial => figure(1e3 * trial.seconds, 4)],
            ["", "word", trial => trial.dropped ? badge("dropped", "fault") : trial.isChosen && badge("chosen", "good")],
            ["Schedule", "text", trial => trial.name], ["Row order", "text", trial => trial.order],
        ], trials));
}

/** @type {Cards} */
const checksCard = ({hpcg}) => hpcg && card("Checks", "wide", table([
    ["", "word", ([name]) => inWords(name)],
    ["", "word", ([, {outcome}]) => badge(outcome, outcome)],
    ["", "text", ([, check]) => check.text],
], Object.entries(hpcg.checks)));
