// A figure for each row and column, as a colour. Where they outnumber the cells, a cell shows the worst that it holds.

const SHADES = 32, MOST_CELLS = 128, FINGER_WIDTH = 10, LEAST_OUTLINE = 14;

/** @typedef {{title: string, count: number, nameOf: (index: number) => string, perIndex?: number}} MapAxis */
/** @typedef {{row?: number, column?: number}} Mark A cell, or with one of the two a whole row or column. */
/** @typedef {{row: number, column: number, value: number, isGrey?: boolean}} Cell A grey one cannot be held against the rest. */
/**
 * @typedef {object} HeatMap
 * @property {MapAxis} rows
 * @property {MapAxis} columns
 * @property {(visit: (row: number, column: number, value: number, isGrey?: boolean) => void) => void} forEach
 * @property {string} unit
 * @property {boolean} higherIsBetter
 * @property {(values: [least: number, greatest: number]) => [best: number, worst: number]} scale
 * @property {(cell: Cell) => string} describe
 * @property {(cell: Cell) => string} [caption] Stands under the figure, in a large cell.
 * @property {Mark[]} marks To outline.
 * @property {number} [mostCells] Along each side.
 * @property {number} [height] Without it, the map is square.
 */

/** @type {(shade: number) => string} From pale for the best to dark for the worst, so it prints in grey too. */
function shadeColour(shade) {
    const stops = [[214, 232, 243], [134, 183, 216], [121, 112, 181], [160, 44, 100], [92, 10, 32]];
    const place = shade / SHADES * (stops.length - 1), below = Math.floor(place);
    return `rgb(${stops[below].map((part, i) => Math.round(part + (place - below) * (stops[below + 1][i] - part)))})`;
}

/** @typedef {{cells: Cell[], rowsPerCell: number, columnsPerCell: number, across: number, down: number}} Folded */

/** @type {(map: HeatMap) => Folded} The cells stand row by row, with holes where there is no figure. */
function foldedCells({rows, columns, forEach, higherIsBetter, mostCells = MOST_CELLS}) {
    const rowsPerCell = Math.ceil(rows.count / mostCells), columnsPerCell = Math.ceil(columns.count / mostCells);
    const down = Math.ceil(rows.count / rowsPerCell), across = Math.ceil(columns.count / columnsPerCell);
    const /** @type {Cell[]} */ cells = Array(down * across);
    forEach((row, column, value, isGrey = false) => {
        const at = Math.floor(row / rowsPerCell) * across + Math.floor(column / columnsPerCell), held = cells[at];
        const wins = !held || (isGrey !== held.isGrey ? held.isGrey : higherIsBetter ? value < held.value : value > held.value);
        if (value >= 0 && value < Infinity && wins)
            cells[at] = {row, column, value, isGrey};
    });
    return {cells, rowsPerCell, columnsPerCell, across, down};
}

/** @type {(name: string) => string} Hosts differ in their ends. */
const shortName = name => name.length > 12 ? `…${name.slice(-11)}` : name;

/** @type {(axis: MapAxis, most: number) => [index: number, name: string][]} */
const axisLabels = (axis, most) => multiples(0, axis.count - 1, 2 ** Math.max(0, Math.ceil(Math.log2(axis.count / most))))
    .map(index => [index, shortName(axis.nameOf(index))]);

/** @type {(left: number, top: number, width: number, unit: string, valueAt: (share: number) => number) => SVGElement} */
function colourBar(left, top, width, unit, valueAt) {
    const step = width / SHADES;
    return svg("g", {},
        ...Array.from({length: SHADES}, (_, shade) =>
            svg("rect", {x: left + shade * step, y: top, width: step + 0.5, height: 10, fill: shadeColour(shade)})),
        ...["start", "middle", "end"].map((anchor, i) =>
            label(left + i * width / 2, top + 25, anchor, `${figure(valueAt(i / 2))} ${unit}`)));
}

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/** @type {(boxes: Box[]) => Box[]} Joins those that touch in a line, so that their outlines hide no cell. */
function joinedBoxes(boxes) {
    for (const [start, length, side, breadth] of /** @type {const} */ ([["y", "height", "x", "width"], ["x", "width", "y", "height"]]))
        boxes = groups(boxes, box => `${box[side].toFixed(1)} ${box[breadth].toFixed(1)}`).flatMap(([, line]) => {
            const /** @type {Box[]} */ joined = [];
            for (const box of line.sort((a, b) => a[start] - b[start])) {
                const last = joined[joined.length - 1];
                if (last && box[start] <= last[start] + last[length] + 0.1)
                    last[length] = Math.max(last[length], box[start] + box[length] - last[start]);
                else
                    joined.push(box);
            }
            return joined;
        });
    return boxes;
}

/** @type {(cell: Cell, caption: HeatMap["caption"], width: number) => string[]} As much as fits. */
function cellLines(cell, caption, width) {
    /** @type {(line: string) => boolean} */
    const fits = line => widthOfLabels([line]) <= width;
    const value = [3, 2, 1].map(digits => figure(cell.value, digits)).find(fits);
    return value ? [value, ...caption ? [caption(cell)] : []].filter(fits) : [];
}

/** @type {(width: number, map: HeatMap, folded: Folded) => SVGElement} */
function drawHeatMap(width, map, {cells, rowsPerCell, columnsPerCell, across, down}) {
    const [best, worst] = map.scale(extent(cells.map(cell => cell.value)));
    /** @type {(value: number) => number} */
    const shadeOf = value => Math.max(0, Math.min(SHADES - 1, Math.floor(SHADES * Math.log(value / best) / Math.log(worst / best))));
    const rowLabels = axisLabels(map.rows, map.height ? map.height / 16 : 8);
    const left = 26 + widthOfLabels(rowLabels.map(([, name]) => name)), top = 6;
    const mapWidth = Math.min(width - left - 6, map.height ? Infinity : 420), mapHeight = map.height ?? mapWidth;
    const cellWidth = mapWidth / across, cellHeight = mapHeight / down, bottom = top + mapHeight;

    const areas = Array(SHADES).fill(""), /** @type {string[]} */ greys = [], /** @type {SVGElement[]} */ values = [];
    cells.forEach((cell, at) => {
        const shade = shadeOf(cell.value), x = left + at % across * cellWidth, y = top + Math.floor(at / across) * cellHeight;
        const area = `M${x} ${y}h${cellWidth}v${cellHeight}h${-cellWidth}z`;
        if (cell.isGrey)
            greys.push(area);
        else
            areas[shade] += area;
        const fitting = across <= 8 && cellHeight >= 18 ? cellLines(cell, map.caption, cellWidth) : [];
        values.push(...fitting.map((line, i) => filled(
            label(x + cellWidth / 2, y + cellHeight / 2 + 11 + 15 * i - 7.5 * fitting.length, "middle", line),
            {style: `fill: ${shade > 0.4 * SHADES && !cell.isGrey ? "#fff" : "var(--ink)"}`}, [])));
    });

    /** @type {(index: number | undefined, perCell: number, from: number, cell: number, all: number) => number[]} */
    const reach = (index, perCell, from, cell, all) => index === undefined ? [from, all]
        : [from + (Math.floor(index / perCell) + 0.5) * cell - Math.max(cell, LEAST_OUTLINE) / 2, Math.max(cell, LEAST_OUTLINE)];
    const outlines = joinedBoxes(map.marks.map(mark => {
        const [x, wide] = reach(mark.column, columnsPerCell, left, cellWidth, mapWidth);
        const [y, high] = reach(mark.row, rowsPerCell, top, cellHeight, mapHeight);
        return {x, y, width: wide, height: high};
    }));

    const columnRoom = widthOfLabels([shortName(map.columns.nameOf(map.columns.count - 1))]) + 12;
    const drawing = svg("svg", {viewBox: `0 0 ${width} ${bottom + 76}`, role: "img",
                                "aria-label": `${map.unit} by ${map.rows.title} and ${map.columns.title}`},
        svg("rect", {x: left, y: top, width: mapWidth, height: mapHeight, fill: "#fff", class: "grid"}),
        greys.length > 0 && svg("path", {class: "grey", d: greys.join("")}),
        ...areas.map((d, shade) => d && svg("path", {d, fill: shadeColour(shade), "shape-rendering": "crispEdges"})),
        ...["halo", "named"].flatMap(kind => outlines.map(box => svg("rect", {class: kind, ...box}))),
        ...values,
        ...rowLabels.map(([row, name]) => label(left - 6, top + (row + 0.5) * cellHeight / rowsPerCell + 4, "end", name)),
        ...axisLabels(map.columns, Math.min(8, mapWidth / columnRoom)).map(([column, name]) => label(
            Math.min(left + (column + 0.5) * cellWidth / columnsPerCell, width - columnRoom / 2), bottom + 17, "middle", name)),
        label(left + mapWidth / 2, bottom + 34, "middle", map.columns.title), uprightLabel(12, top + mapHeight / 2, map.rows.title),
        colourBar(20, bottom + 46, left + mapWidth - 20, map.unit, share => best * (worst / best) ** share));

    return withTip(drawing, spot => {
        // Small cells give the worst under a finger.
        const at = pointerIn(drawing, spot);
        /** @type {(offset: number, cell: number, count: number) => number[]} */
        const under = (offset, cell, count) => {
            const slack = Math.max(0, (FINGER_WIDTH - cell) / 2);
            return multiples(Math.max(0, Math.floor((offset - slack) / cell)), Math.min(count - 1, Math.floor((offset + slack) / cell)), 1);
        };
        const near = under(at.y - top, cellHeight, down)
            .flatMap(row => under(at.x - left, cellWidth, across).map(column => cells[row * across + column])).filter(Boolean);
        return near.length > 0 ? map.describe(highest(near, cell => map.higherIsBetter ? -cell.value : cell.value)) : "";
    });
}

/** @type {(map: HeatMap) => Child[]} */
function heatMap(map) {
    const folded = foldedCells(map);
    const rowsPerCell = folded.rowsPerCell * (map.rows.perIndex ?? 1), columnsPerCell = folded.columnsPerCell * (map.columns.perIndex ?? 1);
    if (!folded.cells.some(Boolean))
        return [note("Nothing has a figure.")];
    return [picture(width => drawHeatMap(width, map, folded)), note("Darker is worse, and white has no figure." +
        (rowsPerCell * columnsPerCell > 1 ? ` A cell shows the worst of ${whole(rowsPerCell)} × ${whole(columnsPerCell)}.` : "") +
        (map.marks.length > 0 ? " What a finding names is outlined." : ""))];
}
