// Numbers as text, and summaries of lists.

/** @type {Intl.NumberFormat[]} By decimals. Making one costs as much as a hundred uses. */
const FORMATS = [];

/** @type {(value: number, decimals: number) => string} */
const withDecimals = (value, decimals) => (FORMATS[decimals] ??=
    new Intl.NumberFormat("en-US", {minimumFractionDigits: decimals, maximumFractionDigits: decimals})).format(value);

/** @type {(value: number, digits?: number) => string} A dash for what was not measured. */
function figure(value, digits = 3) {
    if (!Number.isFinite(value))
        return "–";
    const size = Math.abs(Number(value.toPrecision(digits)));
    if (size !== 0 && (size < 1e-4 || size >= 1e15))
        return value.toExponential(digits - 1);
    return withDecimals(value, size === 0 ? 0 : Math.max(0, digits - 1 - Math.floor(Math.log10(size))));
}

/** @type {(value: number) => string} */
const whole = value => Number.isFinite(value) ? withDecimals(value, 0) : "–";

/** @type {(share: number) => string} */
const percent = share => Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : "–";

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(bytes: number) => string} */
function byteSize(bytes) {
    const step = Math.max(0, Math.min(4, Math.floor(Math.log2(bytes) / 10)));
    return `${Number((bytes / 1024 ** step).toPrecision(4))} ${["B", "KiB", "MiB", "GiB", "TiB"][step]}`;
}

/** @type {(values: number[]) => [number, number]} The least and the greatest finite value. */
function extent(values) {
    const finite = values.filter(Number.isFinite);
    return [finite.reduce((a, b) => Math.min(a, b), Infinity), finite.reduce((a, b) => Math.max(a, b), -Infinity)];
}

/** @type {<T>(items: T[], score: (item: T) => number) => T} The first with the highest score. */
const highest = (items, score) => items.reduce((top, item) => score(item) > score(top) || isNaN(score(top)) ? item : top, items[0]);

/** @type {<T>(items: T[], keyOf: (item: T) => string) => [string, T[]][]} In the order of first appearance. */
function groups(items, keyOf) {
    const found = new Map();
    for (const item of items) {
        const key = keyOf(item);
        if (!found.has(key))
            found.set(key, []);
        found.get(key).push(item);
    }
    return [...found];
}

/** @type {<T>(items: T[], most: number) => T[][]} Cuts a list into at most so many equal runs. */
function runsOf(items, most) {
    const length = Math.ceil(items.length / most) || 1;
    return Array.from({length: Math.ceil(items.length / length)}, (_, i) => items.slice(i * length, (i + 1) * length));
}

/** @type {(names: string[]) => string} The first few distinct ones. */
function someOf(names) {
    const distinct = [...new Set(names)];
    return distinct.slice(0, 3).join(", ") + (distinct.length > 3 ? ` and ${whole(distinct.length - 3)} more` : "");
}

const GIB = 2 ** 30;

/** The digits of figures that are packed into text, by character code. Any other character has none. */
const PACKED_DIGITS = Float64Array.from({length: 128}, (_, code) =>
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/".indexOf(String.fromCharCode(code)))
    .map(digit => digit < 0 ? NaN : digit);

/** @type {(word: string) => string} */
const inWords = word => word.replace(/_/g, " ");

/** @type {(unit: string) => string} */
const unitName = unit => unit === "usec" ? "µs" : unit;

/** @type {(host: string) => string} */
const withoutDomain = host => host.replace(/\.\D.*/, "");
