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
     section: "p2p", of: link => link.rate_GBps.median, higherIsBetter: true},
    {key: "one_way_usec", title: "Half a round trip", unit: "µs", method: "8 bytes there and back, which has no direction",
     section: "latency", of: link => link.one_way_usec, hasNoDirection: true},
];

/** @type {(rows: Json[] | undefined, buffers: string) => Json[]} */
const withBuffers = (rows, buffers) => (rows ?? []).filter(row => buffersOf(row) === buffers);

/** @type {(shown: LinkFigure, value: number) => number} */
const linkCost = (shown, value) => shown.higherIsBetter ? 1 / value : value;

/** @type {(row: Json, shown: LinkFigure) => number[]} */
const classFigures = (row, shown) => [row.best, row.typical, row.worst].map(figures => figures[shown.key]);

/** @type {Cards} */
const linkClassesCard = result => result.link_classes?.length > 0 && card("Links", "wide",
    note(`Each link counts with its median in the first pass. Of all ordered pairs of ranks, ${figure(100 * result.link_classes[0].job_coverage)}% were measured. ` +
         "1 GiB/s is 1.074 GB/s."),
    .../** @type {Json[]} */ (result.link_coverage ?? []).map(row => row.cleared > 0 && note(`With ${buffersOf(row)}, ` +
        `${counted(row.cleared, "link")} looked slow while other pairs ran, but not when tested again. No finding names such a link.`)),
    html("div", {class: "columns"}, .../** @type {Json[]} */ (result.link_classes).map(row => html("div", {},
        html("h3", {}, `${counted(row.links, "link")} ${row.class}, ${buffersOf(row)}`),
        table([["", "text", ([shown]) => `${shown.title} (${shown.unit})`],
               ...["Best", "Typical", "Worst"].map((which, i) => /** @type {Column} */ ([which, "number", ([, values]) => figure(values[i])]))],
              LINK_FIGURES.map(shown => [shown, classFigures(row, shown)]))))));

/** @type {(result: Json, buffers: string) => Json[]} What slow_link findings name, as far as these buffers show it. */
function slowLinks(result, buffers) {
    const flagged = withBuffers(result.latency, buffers).filter(link => link.slow);
    const named = /** @type {Json[]} */ (result.findings ?? []).filter(finding => finding.link)
        .map(finding => ({...finding.link, ranks: finding.ranks}))
        .filter(link => !link.buffers || buffersOf(link) === buffers || flagged.some(({from, to}) => from === link.from && to === link.to));
    // A finding about two hosts gives the ranks of only one of their links.
    return named.flatMap(link => link.cause !== "host_pair" ? [link] : [link, ...flagged
        .filter(each => each.from_host === link.from_host && each.to_host === link.to_host).map(({from, to}) => ({...link, from, to, alone: null}))]);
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
 * @property {(rank: number) => number | undefined} indexOf
 * @property {Mark[]} marks
 * @property {(cell: Cell) => string} linkAt
 * @property {HeatMap["forEach"]} forEach
 * @property {HeatMap["describe"]} describe Its figure.
 * @property {string} remark
 * @property {HeatMap["caption"]} [caption]
 * @property {number} [mostCells]
 * @property {number} [perIndex]
 */

/** @type {(result: Json, links: Json[], marks: Mark[]) => Set<Json>} Slower than most with shorter messages, which may be all that is wrong. */
function shortLinks(result, links, marks) {
    const usualBytes = highest(groups(links, link => link.bytes), ([, alike]) => alike.length)[1][0].bytes;
    const named = new Set(marks.map(({row, column}) => `${row} ${column}`));
    /** @type {(link: Json) => number} */
    const typicalRate = link => withBuffers(result.link_classes, buffersOf(link))
        .find(row => link.same_node === (row.class === "within a node"))?.typical.rate_GBps;
    return new Set(links.filter(link => link.bytes < usualBytes && LINK_FIGURES[1].of(link) < typicalRate(link) &&
        ![[link.from, link.to], [link.from], [undefined, link.to]].some(([row, column]) => named.has(`${row} ${column}`))));
}

/** @type {(result: Json, links: Json[], shown: LinkFigure, named: Json[]) => LinkGrid} */
function rankGrid(result, links, shown, named) {
    const marks = named.flatMap(link => marksOf(link, rank => rank, shown)), short = shortLinks(result, links, marks);
    const count = Math.max(result.ranks?.length ?? 0, extent(links.map(link => Math.max(link.from, link.to)))[1] + 1);
    /** @type {(cell: Cell) => string} */
    const sizeAt = ({row, column}) => byteSize(links.find(link => link.from === row && link.to === column).bytes);
    return {
        noun: "rank", count, nameOf: String, indexOf: rank => rank, marks,
        forEach: visit => links.forEach(link => visit(link.from, link.to, shown.of(link), short.has(link))),
        linkAt: cell => linkName(shown, rankOnHost(result, cell.row), rankOnHost(result, cell.column)),
        describe: cell => `${figure(cell.value)} ${shown.unit}${shown.section === "p2p" ? ` with messages of ${sizeAt(cell)}` : ""}`,
        caption: links.some(link => link.bytes !== links[0].bytes) ? sizeAt : undefined,
        remark: (short.size > 0 ? "A grey link had shorter messages than most, and no finding names it. " : "") +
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
    /** @type {LinkGrid["indexOf"]} */
    const indexOf = rank => indices.get(result.ranks[rank]?.host);
    return {
        noun: "node", count: matrix.size, perIndex: perCell, nameOf: index => withoutDomain(hosts[index * perCell]),
        indexOf, marks: named.flatMap(link => marksOf(link, indexOf, shown)),
        forEach(visit) {
            for (let row = 0; row < rows.length; row++)
                for (let column = 0; column < rows[row].length; column++)
                    visit(row, column, values[rows[row].charCodeAt(column)]);
        },
        linkAt: ({row, column}) => linkName(shown, fullName(row), fullName(column)),
        describe: ({value}) => `about ${figure(value, 2)} ${shown.unit}`,
        remark: `Each pair of the ${counted(hosts.length, "node")} counts with its slowest link, if any was measured. The diagonal holds the links within a node.`,
    };
}

/** @type {(grid: LinkGrid, retests: Json[], shown: LinkFigure) => LinkGrid} A finding rests on a test alone, so its cell shows that. */
function withRetests(grid, retests, shown) {
    const /** @type {Json[][]} */ byRow = [];
    for (const link of retests)
        for (const [from, to] of [[link.from, link.to], ...shown.hasNoDirection ? [[link.to, link.from]] : []])
            (byRow[Number(grid.indexOf(from))] ??= [])[Number(grid.indexOf(to))] = link;
    /** @type {(cell: Cell) => Json} */
    const retestAt = ({row, column}) => byRow[row]?.[column];
    /** @type {(link: Json) => string} */
    const sizeOf = link => link.bytes > 0 && shown.section === "p2p" ? ` with messages of ${byteSize(link.bytes)}` : "";
    const {caption} = grid;
    return retests.length === 0 ? grid : {
        ...grid,
        forEach(visit) {
            grid.forEach((row, column, value, isGrey) => byRow[row]?.[column] || visit(row, column, value, isGrey));
            byRow.forEach((links, row) => links.forEach((link, column) => visit(row, column, link.value)));
        },
        describe: cell => retestAt(cell) ? `${figure(cell.value)} ${shown.unit}${sizeOf(retestAt(cell))}, tested alone` : grid.describe(cell),
        caption: caption && (cell => retestAt(cell) ? "alone" : caption(cell)),
        remark: `${grid.remark} The link of a finding is shown as it was tested again, alone.`,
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
    const retests = named.filter(link => link.alone?.[shown.key] > 0 && buffersOf(link) === buffers)
        .map(({from, to, alone}) => ({from, to, value: alone[shown.key], bytes: alone.bytes}));
    const grid = withRetests(matrix ? nodeGrid(result, matrix, shown, named) : rankGrid(result, links, shown, named), retests, shown);
    const {noun, count, nameOf, perIndex} = grid;
    const summary = withBuffers(result.link_classes, buffers).flatMap(row => classFigures(row, shown).slice(0, 2));
    const sizes = shown.section === "p2p" && links.length > 0 ? [...new Set(extent(links.map(link => link.bytes)))].map(byteSize) : [];
    const retestOf = new Map(retests.map(link => [`${link.from} ${link.to}`, link]));
    const slowest = links.map(link => ({link, retest: retestOf.get(`${link.from} ${link.to}`)}))
        .map(row => ({...row, cost: linkCost(shown, row.retest?.value ?? shown.of(row.link))})).sort((a, b) => b.cost - a.cost).slice(0, LISTED_LINKS);
    /** @type {(value: number, bytes: number) => string} */
    const measured = (value, bytes) => figure(value) + (shown.section === "p2p" && bytes > 0 ? ` at ${byteSize(bytes)}` : "");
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
            unit: shown.unit, higherIsBetter: Boolean(shown.higherIsBetter), describe: cell => `${grid.describe(cell)}\n${grid.linkAt(cell)}`,
            caption: grid.caption, mostCells: grid.mostCells, marks: grid.marks,
            // From the best link, even if it is not stored, and wide enough that a sound network looks pale.
            scale(values) {
                const [least, greatest] = extent([...summary, ...values]);
                return shown.higherIsBetter ? [greatest, Math.min(least, greatest / 4)] : [least, Math.max(greatest, 10 * least)];
            },
        }),
        slowest.length > 0 && sparseTable([
            [matrix || count > 256 ? "Slowest links stored" : "Slowest links", "text",
             ({link}) => linkName(shown, rankOnHost(result, link.from), rankOnHost(result, link.to))],
            [`Tested alone (${shown.unit})`, "number", ({retest}) => retest && measured(retest.value, retest.bytes)],
            [retests.length > 0 ? `First pass (${shown.unit})` : shown.unit, "number", ({link}) => measured(shown.of(link), link.bytes)],
        ], slowest));
}

/** @type {Cards} */
const linkMapCards = result => groups([...result.latency ?? [], ...result.node_links ?? []], buffersOf)
    .flatMap(([buffers]) => LINK_FIGURES.map(shown => linkMapCard(result, buffers, shown)));

const WORST_VERDICTS_FIRST = ["slow", "slow_pair", "unjudged", "passed"];

/** @type {Cards} */
const hostLinksCard = ({host_links: hosts = []}) => groups(/** @type {Json[]} */ (hosts), buffersOf).map(([buffers, rows]) => {
    /** @type {(row: Json) => number} */
    const rateOf = row => Math.min(row.sent?.rate_GBps ?? 0, row.received?.rate_GBps ?? 0);
    rows.sort((a, b) => WORST_VERDICTS_FIRST.indexOf(a.verdict) - WORST_VERDICTS_FIRST.indexOf(b.verdict) || rateOf(a) - rateOf(b));
    return card("Links by node, worst first", "wide",
        note(`The median of each node's links to other nodes, with ${buffers}. The verdict compares them with the typical link.`),
        ...longTable([
            ["Host", "text", row => row.host], ["", "word", ({verdict}) => verdict && badge(inWords(verdict), verdict)],
            ["Links", "number", row => whole(row.links)],
            ...LINK_FIGURES.flatMap(shown => (shown.hasNoDirection ? ["sent"] : ["sent", "received"]).map(way => /** @type {Column} */ ([
                `${shown.title}${shown.hasNoDirection ? "" : `, ${way}`} (${shown.unit})`, "number", row => figure(row[way]?.[shown.key])]))),
        ], rows, LISTED_HOSTS, row => row.host));
});
