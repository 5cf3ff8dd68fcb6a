// Elements, cards and tables. Text enters the page only as text nodes, never as markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number>} Attributes */
/** @typedef {any} Json A part of the result, whose keys docs/output.md lists. */
/** @typedef {(result: Json) => Child | Child[]} Cards A part of the page, made from the whole result. */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {E}
 */
function filled(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes))
        element.setAttribute(name, String(value));
    for (const child of children)
        if (child)
            element.append(child);
    return element;
}

const LONGEST_SHORT_WORD = 14, LONGEST_HOST_NAME = 64;

/** @type {(text: string) => Child[]} A browser would break a host's name at a hyphen, or anywhere in a tight column. */
function unbroken(text) {
    const /** @type {Child[]} */ parts = [];
    let plain = "";
    for (const word of text.split(/(\s+)/)) {
        if (word.length <= LONGEST_HOST_NAME && (word.length > LONGEST_SHORT_WORD || word.includes("-"))) {
            parts.push(plain, filled(document.createElement("span"), {class: "unbroken"}, [word]));
            plain = "";
        } else {
            plain += word;
        }
    }
    return [...parts, plain];
}

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => HTMLElement} */
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes,
    children.flatMap(child => typeof child === "string" ? unbroken(child) : [child]));

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => SVGElement} */
const svg = (tag, attributes, ...children) =>
    filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const TIP = /** @type {HTMLElement} */ (document.getElementById("tip"));

/** @typedef {{clientX: number, clientY: number}} Spot */

/** @type {(text: string, spot: Spot) => void} Above the spot, where no finger covers it. */
function showTip(text, {clientX, clientY}) {
    TIP.replaceChildren(html("span", {}, text));
    TIP.hidden = !text;
    TIP.style.left = "0";
    const room = document.documentElement.clientWidth - TIP.offsetWidth - 4, above = clientY - TIP.offsetHeight - 20;
    TIP.style.left = `${scrollX + Math.max(4, Math.min(clientX - TIP.offsetWidth / 2, room))}px`;
    TIP.style.top = `${scrollY + (above < 0 ? clientY + 24 : above)}px`;
}

/** @type {<E extends HTMLElement | SVGElement>(element: E, describe: (spot: Spot) => string) => E} */
function withTip(element, describe) {
    const target = /** @type {HTMLElement} */ (element);
    for (const type of /** @type {const} */ (["pointermove", "pointerdown", "click"]))
        target.addEventListener(type, event => showTip(describe(event), event));
    // A finger leaves as soon as it is lifted, so its tip stays until the next tap.
    target.addEventListener("pointerleave", event => TIP.hidden ||= event.pointerType !== "touch");
    return element;
}

/** @type {(text: string, details: string) => HTMLElement} Shows the details to a pointer or the keyboard's focus. */
function withDetails(text, details) {
    const element = withTip(html("span", {tabindex: 0}, text), () => details);
    element.addEventListener("focus", () => {
        const box = element.getBoundingClientRect();
        showTip(details, {clientX: box.x, clientY: box.y});
    });
    element.addEventListener("blur", () => TIP.hidden = true);
    return element;
}

/** @type {WeakMap<Element, (width: number) => Child>} */
const DRAWINGS = new WeakMap();

/** @type {(draw: (width: number) => Child) => HTMLElement} Drawn by fitToWidth, so that its text keeps its size. */
function picture(draw) {
    const holder = html("div", {class: "picture"});
    DRAWINGS.set(holder, draw);
    return holder;
}

const PAPER_WIDTH = 940, HALF_PAPER_WIDTH = 440;

/** @type {(part: Element, onPaper?: boolean) => void} Draws the pictures, and folds each table that is too wide. */
function fitToWidth(part, onPaper = false) {
    part.querySelectorAll(".picture").forEach(holder => {
        const paperWidth = holder.closest(".wide") ? PAPER_WIDTH : HALF_PAPER_WIDTH;
        holder.replaceChildren(DRAWINGS.get(holder)?.(!onPaper && holder.clientWidth || paperWidth) || "");
    });
    const tables = Array.from(part.querySelectorAll(".table"));
    tables.forEach(each => each.classList.remove("folded"));
    tables.filter(each => each.scrollWidth > each.clientWidth).forEach(each => each.classList.add("folded"));
}

/** @type {(text: string) => HTMLElement} */
const note = text => html("p", {class: "remark"}, text);

/** @type {(text: string, verdict?: string) => HTMLElement} page.css colours each severity and verdict by its name. */
const badge = (text, verdict = "") => html("span", {class: `badge ${verdict}`}, text);

/** @type {(title: string, kind: string, ...children: Child[]) => HTMLElement} The kind is a CSS class. */
const card = (title, kind, ...children) => html("section", {class: kind}, title && html("h2", {}, title), ...children);

/** @typedef {{name: string, colour: string, dashed?: boolean}} Key The colour names a variable of page.css. */

/** @type {(keys: Key[]) => HTMLElement} */
const legend = keys => html("div", {class: "legend"},
    ...keys.map(key => html("span", {}, html("i", {class: key.dashed ? "dashed" : "", style: `color: var(--${key.colour})`}), key.name)));

/** @type {(parts: (Key & {share: number})[], kind?: string) => HTMLElement} Shares of the full width. */
const stack = (parts, kind = "") => html("div", {class: `stack ${kind}`}, ...parts.map(part => withTip(
    html("div", {style: `width: ${100 * Math.max(0, part.share || 0)}%; background: var(--${part.colour})`}),
    () => part.name)));

/** @typedef {[heading: string, kind: "number" | "word" | "text" | "bar", cell: (row: Json) => Child]} Column */

/** @type {(column: Column, row: Json) => HTMLElement} A text keeps room for a word or two, however tight the table. */
function tableCell([heading, kind, cell], row) {
    const element = html("td", {class: kind, "data-heading": heading}, cell(row));
    if (kind === "text")
        element.style.minWidth = `${Math.min(16, (element.textContent ?? "").length + 3)}ch`;
    return element;
}

/** @type {(columns: Column[], rows: Json[]) => HTMLElement} */
function table(columns, rows) {
    const head = html("tr", {}, ...columns.map(([heading, kind]) => html("th", {class: kind}, heading)));
    const body = rows.map(row => html("tr", {}, ...columns.map(column => tableCell(column, row))));
    return html("div", {class: head.textContent ? "table" : "table list"},
        html("table", {}, head.textContent && html("thead", {}, head), filled(html("tbody", {}), {}, body)));
}

/** @type {(columns: Column[], rows: Json[]) => HTMLElement} Without the columns that no row fills. */
const sparseTable = (columns, rows) =>
    table(columns.filter(([, , cell]) => rows.some(row => cell(row) && cell(row) !== "–")), rows);

/** @type {(prompt: string, show: (wanted: string) => Child[]) => Child[]} Shows again whenever the text changes. */
function searchBox(prompt, show) {
    const input = /** @type {HTMLInputElement} */ (html("input", {type: "search", class: "search", placeholder: prompt, "aria-label": prompt}));
    const found = filled(html("div", {}), {}, show(""));
    input.addEventListener("input", () => {
        found.replaceChildren();
        fitToWidth(filled(found, {}, show(input.value.trim().toLowerCase())));
    });
    return [input, found];
}

/** @type {(columns: Column[], rows: Json[], most: number, textOf: (row: Json) => string) => Child[]} */
const longTable = (columns, rows, most, textOf) => rows.length <= most ? [sparseTable(columns, rows)]
    : searchBox("Search the rows", wanted => {
        const matches = rows.filter(row => textOf(row).toLowerCase().includes(wanted));
        return [sparseTable(columns, matches.slice(0, most)), matches.length === 0 && note("Nothing matches."),
                matches.length > most && note(`These are the first ${whole(most)} of ${whole(matches.length)}.`)];
    });

/** @type {(title: string, hosts: string[]) => Child} As one word of a command, such as scontrol's nodename=. */
function hostsToCopy(title, hosts) {
    const names = [...new Set(hosts)].join(",");
    const word = /^[\w.,-]*$/.test(names) ? names : `'${names.replace(/'/g, "'\\''")}'`;
    // Joining a thousand names into one text would leave the line no place to wrap but within a name.
    const line = filled(html("code", {}), {}, word.split(/(?<=,)/).map(name => html("span", {class: "unbroken"}, name)));
    const button = html("button", {type: "button"}, "Copy");
    button.addEventListener("click", () => {
        getSelection()?.selectAllChildren(line);
        navigator.clipboard?.writeText(word).then(() => button.textContent = "Copied", () => {});
    });
    return hosts.length > 0 && html("div", {class: "hosts"}, html("span", {}, `${title}: `), line, button);
}

/** @type {(score: Child[], stats: [label: string, value: string][]) => HTMLElement} */
const headline = (score, stats) => html("div", {class: "verdict"}, html("div", {}, ...score),
    ...stats.map(([label, value]) => html("div", {class: "stat"}, html("span", {}, label), html("b", {}, value))));

/** @type {(value: string, unit: string) => HTMLElement} */
const bigNumber = (value, unit) => html("div", {class: "score"}, html("b", {}, value), html("span", {}, unit));
