// The links between ranks and between nodes. Every figure is a median.

const LISTED_LINKS = 3, LISTED_HOSTS = 8;

/**
 * @typedef {object} LinkFigure
 * @property {string} key In link_classes, host_links and node_links.
 * @property {string} title
 * @property {string} unit
 * @property {string} method
 * @property {"latency" | "p2p"} section
 * @property {(link: Json) => number} of
 * @property {boolean} [higherIsBetter]
 * @property {boolean} [hasNoDirection]
 */

/** @type {LinkFigure[]} */
const LINK_FIGURES = [
    {key: "send_usec", title: "Latency", unit: "µs", method: "A send of 8 bytes, timed on the sender",
     section: "latency", of: link => link.time_usec_median},
    {key: "rate_GBps", title: "Bandwidth", unit: "GiB/s", method: "A large send, timed on the sender",
     section: "p2p", of: link => link.bytes / link.time_usec_median * 1e6 / GIB, higherIsBetter: true},
    {key: "one_way_usec", title: "Half a round trip", unit: "µs", method: "8 bytes there and back, which has no direction",
     section: "latency", of: link => link.one_way_usec, hasNoDirection: true},
];

/** @type {(rows: Json[] | undefined, buffers: string) => Json[]} */
const withBuffers = (rows, buffers) => (rows ?? []).filter(row => buffersOf(row) === buffers);

/** @type {(shown: LinkFigure, value: number) => number} */
const linkCost = (shown, value) => shown.higherIsBetter ? 1 / value : value;

/** Release 1.0.0 rounds a class's figures to steps of this factor. */
const CLASS_RESOLUTION = 1.045;

/** @type {(result: Json, row: Json, shown: LinkFigure) => number[]} Best, typical and worst, as the maps show them. */
function classFigures(result, row, shown) {
    const stored = withBuffers(result[shown.section], buffersOf(row))
        .filter(link => link.same_node === (row.class === "within a node")).map(shown.of);
    return [["best", -1], ["typical", 0], ["worst", 1]].map(([which, end]) => {
        const rounded = row[which][shown.key];
        const near = stored.filter(value => Math.max(value / rounded, rounded / value) < Math.sqrt(CLASS_RESOLUTION));
        return highest(near, value => Number(end) * linkCost(shown, value) || -Math.abs(value - rounded)) ?? rounded;
    });
}

/** @type {Cards} */
const linkClassesCard = result => result.link_classes?.length > 0 && card("Links", "wide",
    note(`Each link counts with its median. Of all ordered pairs of ranks, ${figure(100 * result.link_classes[0].job_coverage)}% were measured. ` +
         "1 GiB/s is 1.074 GB/s."),
    .../** @type {Json[]} */ (result.link_coverage ?? []).map(row => row.cleared > 0 && note(`With ${buffersOf(row)}, ` +
        `${counted(row.cleared, "link")} looked slow while other pairs ran, but not when tested again. No finding names such a link.`)),
    html("div", {class: "columns"}, .../** @type {Json[]} */ (result.link_classes).map(row => html("div", {},
        html("h3", {}, `${counted(row.links, "link")} ${row.class}, ${buffersOf(row)}`),
        table([["", "text", ([shown]) => `${shown.title} (${shown.unit})`],
               ...["Best", "Typical", "Worst"].map((which, i) => /** @type {Column} */ ([which, "number", ([, values]) => figure(values[i])]))],
              LINK_FIGURES.map(shown => [shown, classFigures(result, row, shown)]))))));

/** @type {(finding: Json) => Json} Release 1.0.0 gives the direction and the buffers only in the text. */
const slowLinkOf = ({link, ranks, text}) => link ?? {
    cause: "link", from: ranks[0], to: ranks[1], buffers: /with (\S+) buffers/.exec(text)?.[1],
    direction: /does not tell which direction/.test(text) ? "unknown" : /^The link between/.test(text) ? "both" : "forward",
};

/** @type {(result: Json, buffers: string) => Json[]} What slow_link findings name, as far as these buffers show it. */
function slowLinks(result, buffers) {
    const flagged = withBuffers(result.latency, buffers).filter(link => link.slow);
    const named = /** @type {Json[]} */ (result.findings ?? []).filter(finding => finding.kind === "slow_link")
        .map(finding => ({...slowLinkOf(finding), ranks: finding.ranks}))
        .filter(link => !link.buffers || buffersOf(link) === buffers || flagged.some(({from, to}) => from === link.from && to === link.to));
    // A finding about two hosts gives the ranks of only one of their links.
    return named.flatMap(link => link.cause !== "host_pair" ? [link] : [link, ...flagged
        .filter(each => each.from_host === link.from_host && each.to_host === link.to_host).map(({from, to}) => ({...link, from, to}))]);
}

/** @type {(link: Json, indexOf: (rank: number) => number | undefined, shown: LinkFigure) => Mark[]} */
function marksOf({cause, direction, from, to, ranks}, indexOf, shown) {
    const bothWays = shown.hasNoDirection || direction === "both" || direction === "unknown";
    if (cause === "link" || cause === "host_pair") {
        const row = indexOf(from), column = indexOf(to);
        return row === undefined || column === undefined ? [] : [{row, column}, ...bothWays ? [{row: column, column: row}] : []];
    }
    return /** @type {number[]} */ (ranks).map(indexOf).filter(index => index !== undefined).flatMap(index => [
        ...bothWays || direction === "send" ? [{row: index}] : [], ...bothWays || direction === "receive" ? [{column: index}] : []]);
}

/** @type {(result: Json, rank: number) => string} */
const rankOnHost = ({ranks = []}, rank) => `rank ${rank}${ranks[rank] ? ` on ${ranks[rank].host}` : ""}`;

/** @type {(shown: LinkFigure, from: string, to: string) => string} */
const linkName = (shown, from, to) => shown.hasNoDirection ? `between ${from}\nand ${to}` : `from ${from}\nto ${to}`;

/**
 * @typedef {object} LinkGrid What a map's rows and columns stand for, and its figures.
 * @property {string} noun
 * @property {number} count
 * @property {(index: number) => string} nameOf
 * @property {Mark[]} marks
 * @property {HeatMap["forEach"]} forEach
 * @property {HeatMap["describe"]} describe
 * @property {string} remark
 * @property {HeatMap["caption"]} [caption]
 * @property {number} [mostCells]
 * @property {number} [perIndex]
 */

/** @type {(links: Json[], shown: LinkFigure, marks: Mark[]) => Set<Json>} Those whose short message may be all that makes them slow. */
function shortLinks(links, shown, marks) {
    const bytes = median(links.map(link => link.bytes)), rate = median(links.map(shown.of));
    const named = new Set(marks.map(({row, column}) => `${row} ${column}`));
    return new Set(links.filter(link => link.bytes < bytes / 4 && shown.of(link) < rate &&
        ![[link.from, link.to], [link.from], [undefined, link.to]].some(([row, column]) => named.has(`${row} ${column}`))));
}

/** @type {(result: Json, links: Json[], shown: LinkFigure, named: Json[]) => LinkGrid} */
function rankGrid(result, links, shown, named) {
    const marks = named.flatMap(link => marksOf(link, rank => rank, shown)), short = shortLinks(links, shown, marks);
    const count = Math.max(result.ranks?.length ?? 0, extent(links.map(link => Math.max(link.from, link.to)))[1] + 1);
    /** @type {(cell: Cell) => string} */
    const sizeAt = ({row, column}) => byteSize(links.find(link => link.from === row && link.to === column).bytes);
    return {
        noun: "rank", count, nameOf: String, marks,
        forEach: visit => links.forEach(link => visit(link.from, link.to, shown.of(link), short.has(link))),
        describe: cell => `${figure(cell.value)} ${shown.unit}\n${linkName(shown, rankOnHost(result, cell.row), rankOnHost(result, cell.column))}` +
                          (shown.section === "p2p" ? `\nwith messages of ${sizeAt(cell)}` : ""),
        caption: links.some(link => link.bytes !== links[0].bytes) ? sizeAt : undefined,
        remark: (short.size > 0 ? "A grey link had far shorter messages than most, and no finding names it. " : "") +
            (links.length < count * (count - 1)
                ? `${whole(links.length)} of ${whole(count * (count - 1))} links are stored${count > 256 ? ", the worst" : ""}.` : ""),
        mostCells: links.length < count * (count - 1) / 8 ? 32 : MOST_CELLS,
    };
}

/** @type {(result: Json, matrix: Json, shown: LinkFigure, named: Json[]) => LinkGrid} */
function nodeGrid(result, matrix, shown, named) {
    const hosts = withBuffers(result.host_links, buffersOf(matrix)).map(row => row.host), perCell = matrix.hosts_per_cell;
    const indices = new Map(hosts.map((host, place) => [host, Math.floor(place / perCell)]));
    const {first, ratio, rows} = matrix[shown.key], values = PACKED_DIGITS.map(digit => first * ratio ** digit);
    /** @type {(index: number) => string} */
    const fullName = index => perCell === 1 ? hosts[index]
        : `${hosts[index * perCell]} … ${hosts[Math.min(hosts.length, (index + 1) * perCell) - 1]}`;
    return {
        noun: "node", count: matrix.size, perIndex: perCell, nameOf: index => withoutDomain(hosts[index * perCell]),
        marks: named.flatMap(link => marksOf(link, rank => indices.get(result.ranks[rank]?.host), shown)),
        forEach(visit) {
            for (let row = 0; row < rows.length; row++)
                for (let column = 0; column < rows[row].length; column++)
                    visit(row, column, values[rows[row].charCodeAt(column)]);
        },
        describe: ({row, column, value}) => `about ${figure(value, 2)} ${shown.unit}\n${linkName(shown, fullName(row), fullName(column))}`,
        remark: `Each pair of the ${counted(hosts.length, "node")} counts with its slowest link, if any was measured. The diagonal holds the links within a node.`,
    };
}

/** @type {(result: Json, buffers: string, shown: LinkFigure) => Child} */
function linkMapCard(result, buffers, shown) {
    const links = withBuffers(result[shown.section], buffers).filter(link => shown.of(link) > 0);
    const matrix = withBuffers(result.node_links, buffers)[0], named = slowLinks(result, buffers);
    // A round trip adds to the other two maps only where it alone shows a slow link.
    const isWanted = !shown.hasNoDirection || named.some(link => link.direction === "unknown") || (matrix && !matrix.send_usec);
    if (!isWanted || (matrix ? !matrix[shown.key] : links.length === 0))
        return null;
    const grid = matrix ? nodeGrid(result, matrix, shown, named) : rankGrid(result, links, shown, named), {noun, count, nameOf, perIndex} = grid;
    const summary = withBuffers(result.link_classes, buffers).flatMap(row => classFigures(result, row, shown));
    const sizes = shown.section === "p2p" && links.length > 0 ? [...new Set(extent(links.map(link => link.bytes)))].map(byteSize) : [];
    const slowest = links.sort((a, b) => linkCost(shown, shown.of(b)) - linkCost(shown, shown.of(a))).slice(0, LISTED_LINKS);
    return card(shown.title, "",
        note(`${shown.method}: the median, with ${buffers}. ` +
             (sizes.length > 1 ? `Messages have ${sizes.join(" to ")}, as time allowed, and shorter ones reach lower rates. `
                               : sizes.map(size => `Messages have ${size}. `)) + grid.remark),
        ...heatMap({
            rows: {title: shown.hasNoDirection ? noun : `sending ${noun}`, count, nameOf, perIndex},
            columns: {title: shown.hasNoDirection ? "its partner" : `receiving ${noun}`, count, nameOf, perIndex},
            forEach: !shown.hasNoDirection ? grid.forEach : visit => grid.forEach((row, column, value) => {
                visit(row, column, value);
                visit(column, row, value);
            }),
            unit: shown.unit, higherIsBetter: Boolean(shown.higherIsBetter), describe: grid.describe, caption: grid.caption,
            mostCells: grid.mostCells, marks: grid.marks,
            // The table's ends, and a factor of two at least, so that an even network looks even.
            scale(values) {
                const [least, greatest] = extent(matrix && summary.length > 0 ? summary : [...summary, ...values]);
                return shown.higherIsBetter ? [greatest, Math.min(least, greatest / 2)] : [least, Math.max(greatest, 2 * least)];
            },
        }),
        slowest.length > 0 && sparseTable([
            [matrix || count > 256 ? "Slowest links stored" : "Slowest links", "text",
             link => linkName(shown, rankOnHost(result, link.from), rankOnHost(result, link.to))],
            ["Message", "number", link => link.bytes > 0 && byteSize(link.bytes)], [shown.unit, "number", link => figure(shown.of(link))],
        ], slowest));
}

/** @type {Cards} */
const linkMapCards = result => groups([...result.latency ?? [], ...result.node_links ?? []], buffersOf)
    .flatMap(([buffers]) => LINK_FIGURES.map(shown => linkMapCard(result, buffers, shown)));

/** @type {Record<string, string>} From the worst. */
const HOST_MOODS = {slow: "bad", slow_pair: "bad", unjudged: "doubt", passed: "good"};

/** @type {Cards} */
const hostLinksCard = ({host_links: hosts = []}) => groups(/** @type {Json[]} */ (hosts), buffersOf).map(([buffers, rows]) => {
    const order = Object.keys(HOST_MOODS);
    /** @type {(row: Json) => number} */
    const rateOf = row => Math.min(row.sent?.rate_GBps ?? 0, row.received?.rate_GBps ?? 0);
    rows.sort((a, b) => order.indexOf(a.verdict) - order.indexOf(b.verdict) || rateOf(a) - rateOf(b));
    return card("Links by node, worst first", "wide",
        note(`The median of each node's links to other nodes, with ${buffers}. The verdict holds them against the typical link.`),
        ...longTable([
            ["Host", "text", row => row.host], ["", "word", ({verdict}) => badge(inWords(verdict), HOST_MOODS[verdict])],
            ["Links", "number", row => whole(row.links)],
            ...LINK_FIGURES.flatMap(shown => (shown.hasNoDirection ? ["sent"] : ["sent", "received"]).map(way => /** @type {Column} */ ([
                `${shown.title}${shown.hasNoDirection ? "" : `, ${way}`} (${shown.unit})`, "number", row => figure(row[way]?.[shown.key])]))),
        ], rows, LISTED_HOSTS, row => row.host));
});
