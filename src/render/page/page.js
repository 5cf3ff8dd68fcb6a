// The page's outline, and the cards that any result has. The page only draws: every verdict and reference is in the result.

const SEVERITIES = ["fault", "doubt", "note"];
const LISTED_FINDINGS = 64;

/** @type {(result: Json) => string} */
const titleOf = result => result.history ? "History" : result.study ? "HPCG study" : result.check ? "Health check" : result.hpcg ? "HPCG 3.1"
    : result.solo ? "HPCG on each device"
    : /** @type {Json[]} */ (result.findings ?? []).some(({kind}) => kind === "job_unfinished") ? "A job with no results" : "Network measurements";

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

/** @type {(finding: Json) => Child} How many times worse. */
const factorCell = ({factor}) => Number.isFinite(factor) && html("b", {}, `${figure(factor)}×`);

/** @type {(finding: Json) => Child} A history's factor is the new level over the old. */
const changeCell = ({factor}) => Number.isFinite(factor) && html("b", {}, `${factor > 1 ? "+" : "−"}${percent(Math.abs(factor - 1))}`);

/** @type {Cards} Faults first. In a check, those that the list of nodes has not told. */
function findingsCard({findings, history, nodes = []}) {
    const told = new Set(/** @type {Json[]} */ (nodes).flatMap(node => node.causes).map(cause => cause.text));
    const others = /** @type {Json[]} */ (findings ?? []).filter(finding => !told.has(finding.text))
        .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
    if (others.length === 0)
        return findings && told.size === 0 && card("Findings", "wide", note("Nothing stands out."));
    const accused = nodes.length > 0 ? [] : faultsOf({findings}).flatMap(finding => finding.hosts ?? []);
    return card(told.size > 0 ? "Other findings" : "Findings", "wide findings", hostsToCopy("Hosts that a fault names", accused),
        ...longTable([
            ["", "word", finding => badge(inWords(finding.kind), finding.severity)], ["", "number", history ? changeCell : factorCell],
            ["", "text", ({hosts}) => history && html("b", {}, someOf(hosts) || "All nodes")], ["", "text", finding => finding.text],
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
    sizeCards, collectiveCards, timingCards, noiseCards, schedulesCard, checksCard, resultsCard, provenanceCard,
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
