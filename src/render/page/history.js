// The page of `rochpcg history`: each figure over time, for the machine and for each node or device.

const DRAWN_MEMBERS = 4, LISTED_RESULTS = 32;

/** A member's value over its usual one, by its two packed digits. A value of 0 has the least code. */
const PACKED_SHARES = Float64Array.from({length: 4096}, (_, code) => code && 2 ** ((code - 2048) / 200));

/** @type {(member: Json, visit: (position: number, share: number) => void) => void} Positions count in its trend's results. */
function forEachShare({at, values}, visit) {
    let i = 0;
    for (const [start, count] of at)
        for (let position = start; position < start + count; position++, i += 2)
            visit(position, PACKED_SHARES[64 * PACKED_DIGITS[values.charCodeAt(i)] + PACKED_DIGITS[values.charCodeAt(i + 1)]]);
}

/** @type {(member: Json) => string} */
const memberName = member => member.device ? `${member.host}, ${member.device}` : member.host;

/** @type {(result: Json) => string} */
const dayOf = result => String(result.date).slice(0, 10);

/** @type {Cards} */
const historyVerdictCard = ({history}) => history && card("", "wide",
    headline([history.worse ? badge("Worse than its past", "bad")
                  : history.has_past ? badge("No worse than its past", "good") : badge("Nothing was judged", "doubt"),
              bigNumber(whole(history.results.length), history.results.length === 1 ? "result" : "results")],
             history.results.length > 0 ? [["From", dayOf(history.results[0])], ["To", dayOf(history.results[history.results.length - 1])]] : []),
    html("p", {}, history.verdict));

/** @typedef {{name: string, colour: string, values: [position: number, value: number][]}} Course */

/** @type {(results: Json[], unit: string, courses: Course[], events: Moment[]) => Child[]} */
function coursesChart(results, unit, courses, events) {
    const series = courses.map(({name, colour, values}) => ({name, colour, points: values.map(([position, y]) => {
        const result = results[position];
        return {x: Date.parse(result.date) / DAY_MS, y, day: dayOf(result), tip: [
            `${figure(y, 4)} ${unit}`, name, momentName(result.date), result.file, result.failure, result.changed].filter(Boolean).join("\n")};
    }).filter(point => Number.isFinite(point.y))})).filter(each => each.points.length > 0);
    /** @type {(point: Json) => string} */
    const dated = point => `${figure(point.y, 4)} on ${point.day}`;
    /** @type {(points: Point[]) => number} */
    const usualOf = points => median(points.map(point => point.y));
    const usual = usualOf(series[0]?.points ?? []);
    return [lineChart({label: "date (UTC)", kind: "days", events}, {label: unit, holds: [0.95 * usual, 1.05 * usual]}, series), table([
        [unit, "text", ({name}) => name], ["Median", "number", ({points}) => figure(usualOf(points), 4)],
        ["Least", "number", (/** @type {Series} */ {points}) => dated(highest(points, point => -point.y))],
        ["Greatest", "number", (/** @type {Series} */ {points}) => dated(highest(points, point => point.y))],
        ["Latest", "number", ({points}) => dated(points[points.length - 1])],
    ], series)];
}

/** @type {(results: Json[], trend: Json, marks: Mark[]) => Child[]} */
function membersMap(results, trend, marks) {
    const /** @type {Json[]} */ members = trend.members, noun = members[0].device ? "device" : "node";
    return [html("h3", {}, `Each of ${counted(members.length, noun)} against its own median, from the one that lost most`), ...heatMap({
        rows: {title: noun, count: members.length, nameOf: row => withoutDomain(members[row].host)},
        columns: {title: "result", count: results.length, nameOf: column => dayOf(results[column])},
        forEach: visit => members.forEach((member, row) => forEachShare(member, (column, share) => visit(row, column, 100 * share))),
        unit: "%", higherIsBetter: trend.higher_is_better, marks, height: Math.max(60, Math.min(256, 20 * members.length)),
        scale: ([least, greatest]) => [100, trend.higher_is_better ? Math.max(1, Math.min(least, 80)) : Math.max(greatest, 125)],
        describe: ({row, column, value}) => `about ${figure(members[row].usual * value / 100)} ${unitName(trend.unit)}, ${figure(value)}% of its median\n` +
            `${memberName(members[row])}\n${momentName(results[column].date)}`,
    })];
}

/** @type {(history: Json, trend: Json, findings: Json[]) => HTMLElement} */
function trendCard(history, trend, findings) {
    const /** @type {number[]} */ indices = trend.results, results = indices.map(index => history.results[index]);
    const /** @type {Json[]} */ members = trend.members ?? [];
    /** @type {Moment[]} */
    const events = [
        ...results.filter(result => result.changed).map(result => ({name: "Something changed", colour: "grey", date: result.date})),
        ...findings.map(finding => ({name: "A finding begins", colour: "red", date: history.results[finding.result].date})),
    ].map(({date, ...key}) => ({...key, x: Date.parse(date) / DAY_MS}));
    /** @type {Course} */
    const machine = {name: members.length > 0 ? "The median of all" : "The machine", colour: "blue", values: [...trend.values.entries()]};
    const named = new Set(findings.flatMap(finding => finding.members).map(index => members[index]));

    /** @type {(wanted: string) => Child[]} */
    function chartOf(wanted) {
        const matches = wanted ? members.filter(member => memberName(member).toLowerCase().includes(wanted))
            .sort((a, b) => a.host.length - b.host.length) : [...named];
        const courses = matches.slice(0, DRAWN_MEMBERS).map((member, i) => {
            const /** @type {Course} */ course = {name: memberName(member), colour: PALETTE[i + 1], values: []};
            forEachShare(member, (position, share) => course.values.push([position, member.usual * share]));
            course.values[course.values.length - 1][1] = member.latest;
            return course;
        });
        return [...coursesChart(results, unitName(trend.unit), [machine, ...courses], events), wanted && matches.length === 0 && note("Nothing matches."),
                matches.length > 0 && note("The earlier figures of a node or device are rounded, by up to 0.2%."),
                matches.length > DRAWN_MEMBERS && note(`These are the first ${DRAWN_MEMBERS} of ${whole(matches.length)}.`)];
    }
    const marks = findings.flatMap(finding => /** @type {number[]} */ (finding.members)
        .map(row => ({row, column: Math.max(0, indices.indexOf(finding.result))})));
    return card(trend.name, "wide",
        note([trend.conditions, counted(results.length, "result"), `${trend.higher_is_better ? "higher" : "lower"} is better`].filter(Boolean).join("  ·  ")),
        ...members.length > 0 ? searchBox("Draw a host or device", chartOf) : chartOf(""),
        ...members.length > 0 && results.length > 1 ? membersMap(results, trend, marks) : []);
}

/** @type {Cards} */
const trendCards = ({history, findings}) => history && /** @type {Json[]} */ (history.trends).map((trend, index) =>
    trendCard(history, trend, /** @type {Json[]} */ (findings).filter(finding => finding.trend === index)));

/** @type {Cards} */
function resultsCard({history}) {
    const notable = /** @type {Json[]} */ (history?.results ?? []).filter(result => result.changed || result.failure).reverse();
    return notable.length > 0 && card("What changed or failed, newest first", "wide", ...longTable([
        ["Date", "word", dayOf], ["File", "text", result => result.file], ["Changed", "text", result => result.changed],
        ["Failed", "text", result => result.failure],
    ], notable, LISTED_RESULTS, result => [result.date, result.file, result.changed, result.failure].join(" ")));
}
