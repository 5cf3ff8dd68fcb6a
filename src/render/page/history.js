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

/** @type {(results: Json[]) => (result: Json) => string} The day, with as much of the time as tells the results apart. */
function momentNamer(results) {
    /** @type {(length: number) => number} */
    const distinct = length => new Set(results.map(result => String(result.date).slice(0, length))).size;
    const length = [10, 16].find(each => distinct(each) === distinct(19)) ?? 19;
    return result => String(result.date).slice(0, length).replace("T", " ");
}

/** @type {Cards} */
function historyVerdictCard({history}) {
    if (!history)
        return null;
    const /** @type {Json[]} */ results = history.results, momentOf = momentNamer(results);
    return card("", "wide",
        headline([history.worse ? badge("Worse than its past", "fault") : history.unreadable ? badge("The newest result cannot be read", "doubt")
                      : history.has_past ? badge("No worse than its past", "good") : badge("Nothing was judged", "doubt"),
                  bigNumber(whole(results.length), results.length === 1 ? "result" : "results")],
                 results.length > 0 ? [["From (UTC)", momentOf(results[0])], ["To", momentOf(results[results.length - 1])]] : []),
        html("p", {}, history.verdict), history.unreadable && note(history.unreadable));
}

/** @typedef {{name: string, colour: string, values: [position: number, value: number][], of: Json}} Course Of a trend or a member. */

/** @type {(results: Json[], unit: string, courses: Course[], events: Moment[]) => Child[]} */
function coursesChart(results, unit, courses, events) {
    const momentOf = momentNamer(results), {reference} = courses[0].of;
    const series = courses.map(({values, ...course}) => ({...course, points: values.map(([position, y]) => {
        const result = results[position];
        return {x: Date.parse(result.date) / DAY_MS, y, result, tip: [
            `${figure(y, 4)} ${unit}`, course.name, momentName(result.date), result.file, result.failure, result.changed].filter(Boolean).join("\n")};
    }).filter(point => Number.isFinite(point.y))})).filter(each => each.points.length > 0);
    const span = extent(results.map(result => Date.parse(result.date) / DAY_MS));
    const levels = (courses.length > 1 ? courses.slice(1) : courses).map(({colour, of}) => ({name: "Its reference", colour, dashed: true,
        points: span.map(x => ({x, y: of.reference, tip: `Reference\n${figure(of.reference, 4)} ${unit}`}))}));
    /** @type {(point: Json) => string} */
    const dated = point => `${figure(point.y, 4)} on ${momentOf(point.result)}`;
    const days = [...new Set(results.map(result => String(result.date).slice(0, 10)))];
    return [lineChart({label: days.length === 1 ? `time on ${days[0]} (UTC)` : "date (UTC)", kind: "days", events},
                      {label: unit, holds: [0.95 * reference, 1.05 * reference]}, [...series, ...levels]), table([
        [unit, "text", ({name}) => name], ["", "word", ({of}) => badge(of.judgement, of.judgement)],
        ["Reference", "number", ({of}) => figure(of.reference, 4)],
        ["Least", "number", (/** @type {Series} */ {points}) => dated(highest(points, point => -point.y))],
        ["Greatest", "number", (/** @type {Series} */ {points}) => dated(highest(points, point => point.y))],
        ["Latest", "number", ({points}) => dated(points[points.length - 1])],
    ], series)];
}

/** @type {(results: Json[], trend: Json, marks: Mark[]) => Child[]} */
function membersMap(results, trend, marks) {
    const /** @type {Json[]} */ members = trend.members, noun = members[0].device ? "device" : "node";
    const momentOf = momentNamer(results), isOneDay = momentOf(results[0]).slice(0, 10) === momentOf(results[results.length - 1]).slice(0, 10);
    return [html("h3", {}, `Each of ${counted(members.length, noun)} against its own reference, from the one that lost most`), ...heatMap({
        rows: {title: noun, count: members.length, nameOf: row => withoutDomain(members[row].host)},
        columns: {title: "result", count: results.length, nameOf: column => isOneDay ? momentOf(results[column]).slice(11) : momentOf(results[column]).slice(0, 10)},
        forEach: visit => members.forEach((member, row) => forEachShare(member, (column, share) =>
            visit(row, column, 100 * share * member.usual / member.reference))),
        unit: "%", higherIsBetter: trend.higher_is_better, marks, height: Math.max(60, Math.min(256, 20 * members.length)),
        scale: ([least, greatest]) => [100, trend.higher_is_better ? Math.max(1, Math.min(least, 80)) : Math.max(greatest, 125)],
        describe: ({row, column, value}) => `about ${figure(members[row].reference * value / 100)} ${unitName(trend.unit)}, ${figure(value)}% of its reference\n` +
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
    const machine = {name: members.length > 0 ? "The median of all" : "The machine", colour: "blue", of: trend, values: [...trend.values.entries()]};
    const named = new Set([...findings.flatMap(finding => finding.members).map(index => members[index]),
                           ...members.filter(member => member.judgement === "regression")]);

    /** @type {(wanted: string) => Child[]} */
    function chartOf(wanted) {
        const matches = wanted ? members.filter(member => memberName(member).toLowerCase().includes(wanted))
            .sort((a, b) => a.host.length - b.host.length) : [...named];
        const courses = matches.slice(0, DRAWN_MEMBERS).map((member, i) => {
            const /** @type {Course} */ course = {name: memberName(member), colour: PALETTE[i + 1], of: member, values: []};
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
        note([trend.conditions, counted(results.length, "result"), `${trend.higher_is_better ? "higher" : "lower"} is better`,
              "a reference is the level before the first loss, or else the median"].filter(Boolean).join("  ·  ")),
        ...members.length > 0 ? searchBox("Draw a host or device", chartOf) : chartOf(""),
        ...members.length > 0 && results.length > 1 ? membersMap(results, trend, marks) : []);
}

/** @type {Cards} In the order of their findings, which begin with the main loss. */
function trendCards({history, findings}) {
    const /** @type {Json[]} */ all = findings, /** @type {Json[]} */ trends = history?.trends ?? [];
    return history && [...new Set([...all.map(finding => finding.trend), ...trends.keys()])].filter(index => trends[index])
        .map(index => trendCard(history, trends[index], all.filter(finding => finding.trend === index)));
}

/** @type {Cards} */
function resultsCard({history}) {
    const notable = /** @type {Json[]} */ (history?.results ?? []).filter(result => result.changed || result.failure).reverse();
    return notable.length > 0 && card("What changed or failed, newest first", "wide", ...longTable([
        ["Date", "word", momentNamer(history.results)], ["File", "text", result => result.file], ["Changed", "text", result => result.changed],
        ["Failed", "text", result => result.failure],
    ], notable, LISTED_RESULTS, result => [result.date, result.file, result.changed, result.failure].join(" ")));
}
