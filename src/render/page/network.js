// The cards of the network measurements, apart from the links.

/** @type {(row: Json) => string} */
const buffersOf = row => `${row.buffers ?? "host"} buffers`;

/** @type {Axis} */
const SIZE_AXIS = {label: "message size", kind: "bytes"};

/** @typedef {Series & {isCutShort: boolean}} SizeSeries */

/** @type {(name: string, colour: string, rows: Json[], unit: string, of: (row: Json) => number) => SizeSeries} */
const sizeSeries = (name, colour, rows, unit, of) => ({name, colour, isCutShort: rows.some(row => row.stopped || row.skipped),
    points: rows.filter(row => !row.skipped).map(row => ({x: row.bytes, y: of(row), tip: `${name}\n${byteSize(row.bytes)}: ${figure(of(row))} ${unit}`}))});

/** @type {(points: Point[], score: (point: Point) => number, unit: string) => string} */
function keyPoint(points, score, unit) {
    const point = highest(points.filter(each => Number.isFinite(each.y)), score);
    return point ? `${figure(point.y)} ${unit} at ${byteSize(point.x)}` : "–";
}

/** @type {(series: Series[]) => Child[]} */
const timeBySize = series => [lineChart(SIZE_AXIS, {label: "µs", kind: "log"}, series), table([
    ["", "text", ({name}) => name], ["Smallest message", "number", ({points}) => keyPoint(points, point => -point.x, "µs")],
    ["Largest message", "number", ({points}) => keyPoint(points, point => point.x, "µs")],
], series)];

/** @type {(series: SizeSeries[], unit: string) => Child[]} A curve that was cut short may not have peaked. */
const rateBySize = (series, unit) => [lineChart(SIZE_AXIS, {label: unit, holds: [0]}, series), table([
    ["", "text", ({name}) => name],
    ["Highest measured", "number", ({points}) => keyPoint(points, point => point.y, unit)],
    ["Half from", "number", (/** @type {SizeSeries} */ {points, isCutShort}) => {
        const top = extent(points.map(point => point.y))[1];
        return isCutShort ? "cut short" : top > 0 ? byteSize(extent(points.filter(point => point.y >= top / 2).map(point => point.x))[0]) : "–";
    }],
    ["Largest message", "number", ({points}) => keyPoint(points, point => point.x, unit)],
], series)];

/** @type {Cards} */
function sizeCards({sweep = []}) {
    const pairs = groups(/** @type {Json[]} */ (sweep), row => `Ranks ${row.from} and ${row.to}, ${buffersOf(row)}`);
    /** @type {(unit: string, of: (row: Json) => number, suffix?: string) => SizeSeries[]} */
    const curves = (unit, of, suffix = "") => pairs.map(([pair, rows], i) =>
        ({...sizeSeries(pair + suffix, PALETTE[i % PALETTE.length], rows, unit, of), dashed: suffix !== ""}));
    /** @type {(key: string) => (row: Json) => number} */
    const rate = key => row => (row[key] ?? NaN) * 1e6 / GIB;
    return pairs.length > 0 && [
        card("Latency by size", "", note("Half a round trip, median."), ...timeBySize(curves("µs", row => row.one_way_usec))),
        card("Bandwidth by size", "", note("A stream with many messages in flight, median. 1 GiB/s is 1,074 MB/s."),
             ...rateBySize([...curves("GiB/s", rate("stream_MBps")),
                            ...curves("GiB/s", rate("bidirectional_MBps"), ", both ways")], "GiB/s"),
             ...pairs.flatMap(([pair, rows]) => rows.filter(row => row.stopped).map(row =>
                 note(`${pair}: the ${row.stopped} ran out at ${byteSize(row.stopped_at_bytes)}, so larger messages may be faster.`)))),
    ];
}

/** @type {Cards} */
function collectiveCards({collectives = []}) {
    const /** @type {Json[]} */ all = collectives, names = groups(all, row => row.name).map(([name]) => name);
    return groups(all, row => `${String(row.transport).toUpperCase()}, ${buffersOf(row)}`).flatMap(([way, rows]) => {
        const measured = rows.filter(row => !row.skipped), sized = measured.filter(row => row.name !== "barrier");
        const barrier = measured.find(row => row.name === "barrier");
        const bisection = highest(measured.filter(row => row.total_GBps > 0), row => row.total_GBps);
        /** @type {(unit: string, key: string) => SizeSeries[]} */
        const curves = (unit, key) => groups(sized, row => row.name).map(([name]) =>
            sizeSeries(name, PALETTE[names.filter(each => each !== "barrier").indexOf(name) % PALETTE.length],
                       rows.filter(row => row.name === name), unit, row => row[key]));
        return [
            card(`Collectives: ${way}`, "",
                note(`The slowest rank's time, mean.${barrier ? ` A barrier takes ${figure(barrier.time_usec)} µs.` : ""}` +
                     (measured.some(row => row.late_starts) ? " The ranks could not always start together, so late starts are included." : "")),
                ...sized.length > 0 ? timeBySize(curves("µs", "time_usec")) : [],
                ...groups(rows.filter(row => row.skipped), row => row.skipped).map(([reason, skipped]) =>
                    note(`Skipped ${skipped.map(row => `${row.name} from ${byteSize(row.bytes)}`).join(", ")}: ${reason}`))),
            sized.length > 0 && card(`Bus bandwidth: ${way}`, "",
                note("As nccl-tests defines it: from the mean time, in GB/s of 10⁹ bytes." + (bisection
                    ? ` Across the bisection, ${counted(bisection.senders, "sender")} together reach ${figure(bisection.total_GBps)} GB/s.` : "")),
                ...rateBySize(curves("GB/s", "bus_GBps"), "GB/s")),
        ];
    });
}

/** @type {(row: Json) => HTMLElement} */
function timingCell(row) {
    const details = row.skipped ? `Skipped: ${row.skipped}`
        : `${figure(row.time_usec)} ± ${figure(row.time_usec_error, 2)} µs over ${counted(row.samples, "sample")}\n` +
          `least ${figure(row.time_usec_min)}, median ${figure(row.time_usec_median)}, ` +
          `greatest ${figure(row.time_usec_max)}`;
    const text = row.skipped ? "skipped" : `${row.late_starts ? "* " : ""}${figure(row.time_usec)}`;
    return withDetails(text, details);
}

/** @type {(rows: Json[]) => HTMLElement} Where the rows fill a grid, each synchronization has a column. */
function timingTable(rows) {
    const syncs = groups(rows, row => row.sync).map(([sync]) => sync);
    const lines = groups(rows, row => `${row.bytes} ${row.name}`).map(([, line]) => line);
    const hasAnswers = rows.some(row => row.answer);
    /** @type {Column[]} */
    const what = [["", "text", ([row]) => row.name], ["Size", "number", ([row]) => row.bytes > 0 && byteSize(row.bytes)]];
    /** @type {(sync: string) => Column} */
    const syncColumn = sync => [sync === "none" ? "Time" : sync, "number", line => {
        const row = /** @type {Json[]} */ (line).find(each => each.sync === sync);
        return row && timingCell(row);
    }];
    if (!hasAnswers && rows.length >= 0.4 * syncs.length * lines.length)
        return table([...what, ...syncs.map(syncColumn)], lines);
    return table([...what, ["Sync", "word", ([row]) => row.sync], ["Time", "number", ([row]) => timingCell(row)],
                  [hasAnswers ? "Answer" : "", "text", ([row]) => row.answer]], rows.map(row => [row]));
}

/** @type {(title: string, rows: Json[]) => Child} */
function timingCard(title, rows) {
    const reasons = rows.map(row => row.skipped).filter(Boolean);
    const tables = groups(rows, row => [row.group, buffersOf(row)].filter(Boolean).join(", "))
        .map(([group, members]) => html("div", {}, html("h3", {}, group), timingTable(members)));
    return rows.length > 0 && card(title, "wide",
        note("Mean times in µs, by synchronization. Point at one, or tap it, for its error and range."),
        html("div", {class: "columns"}, ...tables),
        rows.some(row => row.late_starts) && note("* The ranks could not start together, so late starts are included."),
        ...[...new Set(reasons)].slice(0, 8).map(reason => note(`Skipped: ${reason}`)));
}

/** @type {Cards} */
const timingCards = ({halo = [], rma = []}) =>
    [timingCard("The solver's own traffic", halo), timingCard("One-sided communication", rma)];

/** @type {(ring: Json) => HTMLElement} */
const ringCard = ring => card("Noise: a token round all ranks", "",
    note(`${counted(ring.laps, "lap")}: median ${figure(ring.median_usec)} µs, 99th percentile ${figure(ring.p99_usec)} µs, ` +
         `longest ${figure(ring.max_usec)} µs.${ring.period_usec ? ` Slow laps come every ${figure(ring.period_usec)} µs.` : ""}`),
    columnChart({label: "time of a lap (µs)", kind: "log"}, {label: "laps", kind: "log", holds: [0.1]},
        () => /** @type {Json[]} */ (ring.histogram ?? []).map(bin => ({
            from: bin.from_usec, to: bin.to_usec, parts: [["blue", bin.laps]],
            tip: `${counted(bin.laps, "lap")}\nof ${figure(bin.from_usec)} to ${figure(bin.to_usec)} µs`}))));

/** @type {(noise: Json) => HTMLElement} */
const interruptionsCard = noise => card("Noise: interruptions", "",
    note(`Gaps of ${figure(noise.gap_usec, 2)} µs or more while a rank only reads the clock, on the worst ranks.`),
    sparseTable([
        ["Rank", "word", row => row.noisy ? badge(`${row.rank}, noisy`, "bad") : String(row.rank)], ["Host", "text", row => row.host],
        ["Time lost", "number", row => `${figure(100 * row.lost_fraction)}%`],
        ["Gaps", "number", row => whole(row.interruptions)], ["Longest (µs)", "number", row => figure(row.longest_usec)],
        ["Busiest there", "text", ({busiest}) => busiest && `${busiest.kind} ${busiest.name}`],
    ], [...noise.ranks].sort((a, b) => b.lost_fraction - a.lost_fraction).slice(0, WORST_RANKS)),
    noise.remedies.length > 0 && table([
        ["Remedy", "text", row => row.name],
        ["Time lost", "text", row => row.skipped ? `Skipped: ${row.skipped}`
            : `${figure(100 * row.without.lost_fraction)}% without and ${figure(100 * row.with.lost_fraction)}% with it`],
        ["", "word", row => row.helps && badge("helps", "good")],
    ], noise.remedies));

/** @type {Cards} */
const noiseCards = ({noise}) => noise && [noise.ring && ringCard(noise.ring), interruptionsCard(noise)];
