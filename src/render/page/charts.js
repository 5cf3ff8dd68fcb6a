// Line and column charts in SVG, with axes, and values for a pointer or a finger.

const CHART_HEIGHT = 250, LETTER_WIDTH = 7.5;
const PALETTE = ["blue", "amber", "teal", "purple", "red", "grey"];

/**
 * @typedef {object} Axis
 * @property {string} label With its unit.
 * @property {"linear" | "count" | "log" | "doubling" | "bytes" | "days"} [kind] Days count from 1970.
 * @property {number[]} [holds] Values that it must reach, besides the data.
 * @property {Moment[]} [events] Marked with upright lines.
 */
/** @typedef {Key & {x: number}} Moment */
/** @typedef {{place: (value: number) => number, ticks: number[], name: (tick: number) => string}} Scale */
/** @typedef {{x: number, y: number, low?: number, high?: number, tip: string}} Point */
/** @typedef {Key & {points: Point[], thick?: boolean}} Series */

/** @type {(first: number, last: number, step: number) => number[]} The multiples of the step between them. */
function multiples(first, last, step) {
    const start = Math.ceil(first / step - 1e-9);
    return Array.from({length: Math.max(0, Math.floor(last / step + 1e-9) - start + 1)}, (_, i) => (start + i) * step);
}

/** @type {(span: number) => number} A round step that cuts the span into about five. */
function roundStep(span) {
    const unit = 10 ** Math.floor(Math.log10(span / 6));
    return unit * ([1, 2, 5].find(factor => factor * unit >= span / 6) ?? 10);
}

/** @type {(tick: number) => string} */
const tickName = tick => tick !== 0 && Math.abs(tick) < 1e-3 ? Number(tick.toPrecision(6)).toExponential()
    : tick.toLocaleString("en-US", {maximumSignificantDigits: 6, notation: tick >= 1e6 ? "compact" : "standard"});

const DAY_MS = 86400e3;

/** In days: a second, a minute, an hour, and what cuts the next of them evenly. */
const CLOCK_STEPS = [1, 5, 15, 30, 60, 300, 900, 1800, 3600, 7200, 10800, 21600, 43200].map(seconds => seconds / 86400);

/** @type {(day: number, step: number) => string} As exactly as the step asks. Midnight gives the date. */
function dayName(day, step) {
    const moment = new Date(Math.round(day * 86400) * 1000).toISOString();
    return moment.includes("T00:00:00") ? moment.slice(0, 10) : moment.slice(11, step < CLOCK_STEPS[4] ? 19 : 16);
}

/** @type {(axis: Axis, values: number[], from: number, to: number) => Scale} From and to are pixels. */
function scaleOf({kind = "linear", holds = []}, values, from, to) {
    const base = kind === "log" ? 10 : kind === "bytes" || kind === "doubling" ? 2 : 0;
    /** @type {(value: number) => number} */
    const warp = value => base ? Math.log(value) / Math.log(base) : value;
    let [low, high] = extent(values.concat(holds).map(warp));
    if (!(high > low))
        [low, high] = low === high ? [low, low + (kind === "days" ? 1 : Math.max(1, Math.abs(low)))] : [0, 1];
    const clockStep = kind === "days" ? CLOCK_STEPS.find(each => each >= (high - low) / 8) : undefined;
    const step = kind === "bytes" ? (high - low < 4 ? 1 : high - low < 15 ? 2 : 5)
        : clockStep ?? Math.max(roundStep(high - low), kind === "linear" ? 0 : 1);
    const grain = kind === "linear" || kind === "log" ? step : kind === "count" ? 0 : clockStep ?? 1;
    if (grain)
        [low, high] = [Math.floor(low / grain + 1e-9) * grain, Math.ceil(high / grain - 1e-9) * grain];
    return {
        place: value => from + (to - from) * (warp(value) - low) / (high - low),
        ticks: multiples(low, high, step).map(tick => base ? base ** tick : tick),
        name: kind === "bytes" ? byteSize : kind === "days" ? day => dayName(day, step) : tickName,
    };
}

/** @type {(x: number, y: number, anchor: string, text: string) => SVGElement} */
const label = (x, y, anchor, text) => svg("text", {x, y, "text-anchor": anchor}, text);

/** @type {(x: number, y: number, text: string) => SVGElement} */
const uprightLabel = (x, y, text) =>
    svg("text", {transform: `translate(${x} ${y}) rotate(-90)`, "text-anchor": "middle"}, text);

/** @type {(drawing: SVGElement, spot: Spot) => DOMPoint} In the drawing's own units. */
const pointerIn = (drawing, spot) => new DOMPoint(spot.clientX, spot.clientY)
    .matrixTransform(/** @type {SVGSVGElement} */ (drawing).getScreenCTM()?.inverse());

/** @type {(names: string[]) => number} */
const widthOfLabels = names => LETTER_WIDTH * Math.max(1, ...names.map(name => name.length));

/** @type {(width: number, xAxis: Axis, xs: number[], yAxis: Axis, ys: number[]) => {drawing: SVGElement, x: Scale, y: Scale}} */
function frame(width, xAxis, xs, yAxis, ys) {
    const top = 10, bottom = CHART_HEIGHT - 42, y = scaleOf(yAxis, ys, bottom, top);
    const left = 28 + widthOfLabels(y.ticks.map(y.name)), right = width - 8, x = scaleOf(xAxis, xs, left, right);
    const drawing = svg("svg", {viewBox: `0 0 ${width} ${CHART_HEIGHT}`, role: "img", "aria-label": `${yAxis.label} by ${xAxis.label}`},
        label((left + right) / 2, CHART_HEIGHT - 6, "middle", xAxis.label), uprightLabel(12, (top + bottom) / 2, yAxis.label));
    for (const tick of y.ticks)
        drawing.append(svg("path", {class: "grid", d: `M${left} ${y.place(tick)}H${right}`}),
                       label(left - 8, y.place(tick) + 4, "end", y.name(tick)));
    let free = 0;
    for (const tick of x.ticks) {
        const half = widthOfLabels([x.name(tick)]) / 2, middle = Math.min(x.place(tick), width - half);
        drawing.append(svg("path", {class: "axis", d: `M${x.place(tick)} ${bottom}v4`}));
        if (middle - half >= free) {
            drawing.append(label(middle, bottom + 18, "middle", x.name(tick)));
            free = middle + half + 6;
        }
    }
    drawing.append(svg("path", {class: "axis", d: `M${left} ${bottom}H${right}`}));
    return {drawing, x, y};
}

/** @type {(points: Point[], series: Series, x: Scale, y: Scale) => SVGElement} */
function curve(points, series, x, y) {
    const colour = `var(--${series.colour})`;
    /** @type {(height: (point: Point) => number) => string[]} */
    const places = height => points.map(point => `${x.place(point.x).toFixed(1)},${y.place(height(point)).toFixed(1)}`);
    const band = [...places(point => point.high ?? point.y), ...places(point => point.low ?? point.y).reverse()];
    const dots = points.length > 40 || series.dashed ? [] : points;
    return svg("g", {fill: colour}, svg("polygon", {points: band.join(" "), opacity: 0.2}),
        svg("polyline", {class: "curve", points: places(point => point.y).join(" "), stroke: colour,
                         "stroke-width": series.thick ? 7 : 2, "stroke-opacity": series.thick ? 0.4 : 1,
                         "stroke-dasharray": series.dashed ? "6 5" : "none"}),
        ...dots.map(point => svg("circle", {cx: x.place(point.x), cy: y.place(point.y), r: 2.6})));
}

/** @type {(width: number, xAxis: Axis, yAxis: Axis, series: Series[]) => SVGElement} */
function drawLines(width, xAxis, yAxis, series) {
    const all = series.flatMap(each => each.points);
    const {drawing, x, y} = frame(width, xAxis, all.map(point => point.x), yAxis,
                                  all.flatMap(point => [point.low ?? point.y, point.high ?? point.y]));
    /** @type {(point: Point) => boolean} */
    const hasPlace = point => point.y !== null && Number.isFinite(x.place(point.x) + y.place(point.y));
    for (const [, [event]] of groups(xAxis.events ?? [], each => `${each.colour} ${Math.round(x.place(each.x))}`))
        drawing.append(svg("path", {d: `M${x.place(event.x)} ${y.place(y.ticks[0])}V10`, stroke: `var(--${event.colour})`,
                                    "stroke-dasharray": "3 3"}));
    for (const each of series)
        drawing.append(curve(each.points.filter(hasPlace), each, x, y));

    const shown = all.filter(hasPlace), cursor = svg("circle", {class: "cursor", r: 0});
    drawing.append(cursor);
    return withTip(drawing, spot => {
        const at = pointerIn(drawing, spot);
        const nearest = highest(shown, point => -Math.hypot(x.place(point.x) - at.x, (y.place(point.y) - at.y) / 3));
        if (!nearest)
            return "";
        filled(cursor, {cx: x.place(nearest.x), cy: y.place(nearest.y), r: 5}, []);
        return nearest.tip;
    });
}

/** @type {(xAxis: Axis, yAxis: Axis, series: Series[]) => HTMLElement} */
const lineChart = (xAxis, yAxis, series) => html("div", {},
    picture(width => drawLines(width, xAxis, yAxis, series)),
    legend([...series.filter(each => each.points.length > 0),
            ...groups(xAxis.events ?? [], each => each.name).map(([, [event]]) => ({...event, dashed: true}))]));

/** @typedef {{from: number, to: number, parts: [colour: string, height: number][], tip: string}} Pillar */

/** @type {(width: number, xAxis: Axis, yAxis: Axis, pillars: Pillar[]) => SVGElement} */
function drawColumns(width, xAxis, yAxis, pillars) {
    const floor = yAxis.holds?.[0] ?? 0;
    const {drawing, x, y} = frame(width, xAxis, pillars.flatMap(pillar => [pillar.from, pillar.to]), yAxis,
        [floor, ...pillars.map(pillar => pillar.parts.reduce((sum, [, height]) => sum + height, 0))]);
    for (const pillar of pillars) {
        const left = x.place(pillar.from), room = x.place(pillar.to) - left, gap = room > 6 ? 1 : 0;
        let reached = 0;
        for (const [colour, height] of pillar.parts.filter(([, part]) => part > 0)) {
            const bottom = y.place(Math.max(reached, floor)), top = y.place(reached += height);
            drawing.append(svg("path", {d: `M${left + gap / 2} ${bottom}V${top}h${room - gap}V${bottom}`,
                                        fill: `var(--${colour})`, "shape-rendering": "crispEdges"}));
        }
    }
    return withTip(drawing, spot => {
        const at = pointerIn(drawing, spot).x;
        // The nearest, since a finger cannot hit a column of one pixel.
        return highest(pillars, pillar => -Math.abs(x.place(pillar.from) + x.place(pillar.to) - 2 * at))?.tip ?? "";
    });
}

/** @type {(xAxis: Axis, yAxis: Axis, pillarsFor: (width: number) => Pillar[]) => HTMLElement} */
const columnChart = (xAxis, yAxis, pillarsFor) => picture(width => drawColumns(width, xAxis, yAxis, pillarsFor(width)));
