// The page's outline, and the cards that any result has.

/** @type {Record<string, string>} Kinds that are not listed mean a fault of the machine. */
const FINDING_MOODS = {
    gap_to_limit: "", extra_iterations: "", setup_cost: "", slab_depths: "", imbalance: "doubt", shared_device: "doubt",
    shared_cores: "doubt", idle_devices: "doubt", untested_links: "doubt", noisy_machine: "doubt",
};
const LISTED_FINDINGS = 64;

/** @type {(result: Json) => string} */
const titleOf = result => result.history ? "History" : result.study ? "HPCG study" : result.check ? "Health check" : result.hpcg ? "HPCG 3.1"
    : result.solo ? "HPCG on each device" : "Network measurements";

/** @type {(date: string) => string} */
const momentName = date => String(date).replace("T", " ").replace("Z", " UTC");

/** @type {Cards} */
function heading(result) {
    const /** @type {Json[]} */ ranks = result.ranks ?? [], hosts = ranks.map(rank => rank.host), plan = result.plan;
    const date = momentName(result.provenance.date), devices = /** @type {Json[]} */ (result.study ?? ranks).map(each => each.device).filter(Boolean);
    const title = titleOf(result) + (devices.length > 0 ? `: ${someOf(devices)}` : "");
    document.title = `${title}, ${date}`;
    const facts = [
        ranks.length > 0 && `${counted(ranks.length, "rank")} on ${counted(new Set(hosts).size, "node")}`,
        plan && `${plan.local.join(" × ")} rows per rank${plan.pz ? ` (depths ${plan.zl} and ${plan.zu})` : ""}`,
        plan && `${plan.backend} back end, ${plan.rules} rules`, date,
    ];
    return html("header", {}, html("h1", {}, title), html("p", {}, facts.filter(Boolean).join("  ·  ")));
}

/** @type {(finding: Json) => number} How many times worse. Release 1.0.0 has its figures only in the text. */
function factorOf({factor, kind, text, worse}) {
    // A history's factor is the new level over the old, whichever way is better.
    if (factor !== undefined)
        return worse === undefined || worse === factor > 1 ? factor : 1 / factor;
    const longer = /(\d+)% longer|is slow by (\d+)%/.exec(text), lost = /loses ([\d.]+)%.* typical rank loses ([\d.]+)%/.exec(text);
    if (kind === "slow_link")
        return extent([...text.matchAll(/([\d.]+) (GiB\/s|usec) against (\d+(?:\.\d+)?)/g)]
            .map(([, own, unit, typical]) => unit === "usec" ? own / typical : typical / own))[1];
    if (kind === "noisy_rank" && lost)
        return Number(lost[1]) / Number(lost[2]);
    return SLOW_KINDS.includes(kind) && longer ? 1 + Number(longer[1] ?? longer[2]) / 100 : NaN;
}

/** @type {(heading: string, findingOf: (row: Json) => Json) => Column} */
const factorColumn = (heading, findingOf) => [heading, "number", row => {
    const factor = findingOf(row) && factorOf(findingOf(row));
    return Number.isFinite(factor) && html("b", {}, `${figure(factor)}×`);
}];

/** @type {(finding: Json) => string} A history's finding may be a gain, or be over. */
const moodOf = ({kind, worse, lasts}) => worse === false ? "good" : lasts === false ? "doubt" : FINDING_MOODS[kind] ?? "bad";

/** @type {Cards} Faults first. In a check, those that the list of nodes has not told. */
function findingsCard({findings, nodes = []}) {
    const told = new Set(/** @type {Json[]} */ (nodes).flatMap(node => node.causes).map(cause => cause.text));
    const others = /** @type {Json[]} */ (findings ?? []).filter(finding => !told.has(finding.text))
        .sort((a, b) => Number(moodOf(b) === "bad") - Number(moodOf(a) === "bad"));
    if (others.length === 0)
        return findings && told.size === 0 && card("Findings", "wide", note("Nothing stands out."));
    return card(told.size > 0 ? "Other findings" : "Findings", "wide findings", ...longTable([
        ["", "word", finding => badge(inWords(finding.kind), moodOf(finding))], factorColumn("", finding => finding),
        ["", "text", finding => finding.text],
    ], others, LISTED_FINDINGS, finding => `${inWords(finding.kind)} ${finding.text} ${finding.hosts ?? ""}`));
}

/** @type {Cards} */
function provenanceCard({provenance, plan, hpcg, solo, ranks = []}) {
    const facts = [
        ["Command", provenance.command_line], ["Job", provenance.job_id],
        ["Hosts", someOf(/** @type {Json[]} */ (ranks).map(rank => rank.host))],
        ["Problem", hpcg && `${plan.global.join(" × ")} on a grid of ${plan.grid.join(" × ")} ranks, ` +
                            `with ${whole(hpcg.nonzeros)} nonzeros`],
        ["Setup", hpcg && `${figure(hpcg.setup_seconds)} s, and ${figure(hpcg.optimize_seconds)} s of optimization`],
        ["Timed sets", hpcg?.started && `From ${momentName(hpcg.started)} to ${momentName(hpcg.ended)}`],
        ["Transport", hpcg?.transport], ["Energy", (hpcg ?? solo)?.energy_missing],
        ["Program", `rochpcg ${provenance.version} (commit ${provenance.commit}), built with ${provenance.compiler}`],
        ["Kernels", provenance.kernels], ["MPI", provenance.mpi_library], ["GPU driver", provenance.driver],
    ];
    return card("How this was measured", "wide", table([["", "word", fact => fact[0]], ["", "text", fact => fact[1]]],
                                                       facts.filter(([, text]) => text && text !== "none")));
}

/** @type {Cards[]} */
const OUTLINE = [
    heading, studyVerdictCard, scalingCards, studySizeCards, studyLossCard, studyTableCard,
    verdictCard, soloVerdictCard, checkVerdictCard, historyVerdictCard, nodesCard, findingsCard, trendCards, limitCard,
    timeCards, convergenceCard, setsCard, ranksCard, devicesCard, telemetryCard, linkClassesCard, linkMapCards, hostLinksCard,
    sizeCards, collectiveCards, timingCards, noiseCards, checksCard, resultsCard, provenanceCard,
];

function drawPage() {
    const result = JSON.parse(document.getElementById("result")?.textContent ?? "");
    const main = /** @type {HTMLElement} */ (document.querySelector("main"));
    for (const cards of OUTLINE) {
        // A result that was edited may lack what one card needs, which must not cost the others.
        let /** @type {Element[]} */ made = [];
        try {
            made = /** @type {Element[]} */ ([cards(result)].flat().filter(Boolean));
            main.append(...made);
            made.forEach(part => fitToWidth(part));
        } catch (error) {
            console.error(error);
            made.forEach(part => part.remove());
            main.append(card("A part of this result cannot be drawn", "wide", note(`${cards.name}: ${error}`)));
        }
    }

    let width = main.clientWidth;
    addEventListener("resize", () => {
        if (main.clientWidth !== width)
            fitToWidth(main);
        width = main.clientWidth;
    });
    addEventListener("beforeprint", () => fitToWidth(main, true));
    addEventListener("afterprint", () => fitToWidth(main));
    addEventListener("pointerdown", () => TIP.hidden = true, {capture: true});
}

drawPage();
