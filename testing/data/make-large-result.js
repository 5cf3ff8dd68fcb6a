// Prints a made-up result of a large job with 8 ranks on each node, for the page's test and benchmark.
//
//   node make-large-result.js RANKS
//
// The rank at 7/9 of the job computes 25% longer than its peers. The link from the rank at 3/4 to the one at 1/4
// is 10 times slower than the typical one.
"use strict";
const result = require("./result-format-1.json");

const RANKS = Number(process.argv[2]), PER_HOST = 8, HOSTS = RANKS / PER_HOST, SECONDS = 1800, SETS = 3600;
const SLOW_RANK = Math.floor(RANKS * 7 / 9), FROM = RANKS * 3 / 4, TO = RANKS / 4;
const BETWEEN = {send_usec: 0.4, one_way_usec: 2, rate_GBps: 20}, WITHIN = {send_usec: 0.2, one_way_usec: 1, rate_GBps: 40};

let seed = 1;
const random = () => (seed = seed * 48271 % 2147483647) / 2147483647;
const hostOf = rank => `node${String(Math.floor(rank / PER_HOST)).padStart(5, "0")}`;
const slowed = (link, factor) =>
    ({send_usec: link.send_usec * factor, one_way_usec: link.one_way_usec * factor, rate_GBps: link.rate_GBps / factor});

function addRun() {
    const {hpcg, plan} = result, scale = RANKS / result.ranks.length * 100, longer = SECONDS / hpcg.seconds;
    result.ranks = Array.from({length: RANKS}, (_, rank) => {
        const seconds = rank === SLOW_RANK ? 1750 : 1400 * (0.98 + 0.04 * random()), card = rank % PER_HOST;
        return {rank, host: hostOf(rank), backend: "gpu", device: "Made-up GPU", pci_address: `0000:c${card}:00.0`,
                cpus: `${8 * card}-${8 * card + 7}`, numa_node: card >> 1, compute_seconds: seconds, wait_seconds: SECONDS - seconds,
                share_of_reference: 1400 / seconds};
    });
    Object.assign(plan, {backend: "gpu", grid: [RANKS / 32, 8, 4], runtime: SECONDS});
    plan.global = plan.grid.map((ranks, i) => ranks * plan.local[i]);
    for (const key of ["rating_gflops", "limit_gflops", "bandwidth_gbs"])
        hpcg[key] *= scale;
    for (const part of [...hpcg.kernels, ...hpcg.levels])
        Object.assign(part, {seconds: part.seconds * longer, moved_bytes: part.moved_bytes * longer * scale, gflops: part.gflops * scale});
    for (const part of [hpcg, ...hpcg.levels])
        Object.assign(part, {equations: part.equations * RANKS / 2, nonzeros: part.nonzeros * RANKS / 2});
    hpcg.set_seconds = Array.from({length: SETS}, () => SECONDS / SETS * (0.99 + 0.02 * random()));
    Object.assign(hpcg, {sets: SETS, seconds: SECONDS, official: true, memory_fraction: 0.3,
                         set_ratings_gflops: hpcg.set_seconds.map(seconds => hpcg.rating_gflops * SECONDS / SETS / seconds)});
}

function addLinks() {
    const perCell = Math.ceil(HOSTS / 2048), size = Math.ceil(HOSTS / perCell), worst = slowed(BETWEEN, 10);
    const cellOf = rank => Math.floor(rank / PER_HOST / perCell), ratio = 20 ** (1 / 63);
    // From the best link in steps of `ratio`: A is a link within a node, O to Q one between nodes, and / the slow one.
    const rows = Array.from({length: size}, (_, row) => Buffer.alloc(size).map((_, column) =>
        row === cellOf(FROM) && column === cellOf(TO) ? 47 : row === column ? 65 : 79 + 3 * random()).toString());
    const packed = key => ({first: WITHIN[key], ratio: key === "rate_GBps" ? 1 / ratio : ratio, rows});
    result.node_links = [{buffers: "host", size, hosts_per_cell: perCell, coverage: 1, send_usec: packed("send_usec"),
                          one_way_usec: packed("one_way_usec"), rate_GBps: packed("rate_GBps")}];
    result.host_links = Array.from({length: HOSTS}, (_, i) => i * PER_HOST).map(rank => ({
        host: hostOf(rank), buffers: "host", first_rank: rank, ranks: PER_HOST, links: HOSTS - 1, sent: BETWEEN, received: BETWEEN,
        verdict: rank === FROM || rank === TO ? "slow_pair" : "passed"}));
    const links = HOSTS * (HOSTS - 1), coverage = (links + RANKS) / RANKS / (RANKS - 1);
    result.link_classes = [
        {class: "within a node", buffers: "host", links: RANKS, job_coverage: coverage, best: WITHIN, typical: WITHIN, worst: WITHIN},
        {class: "between nodes", buffers: "host", links, job_coverage: coverage, best: slowed(BETWEEN, 0.97), typical: BETWEEN, worst}];
    const pair = {from: FROM, to: TO, buffers: "host", from_host: hostOf(FROM), to_host: hostOf(TO), same_node: false};
    result.latency = [{...pair, time_usec_median: worst.send_usec, one_way_usec: worst.one_way_usec}];
    result.p2p = [{...pair, bytes: 2 ** 20, time_usec_median: 1e6 / 1024 / worst.rate_GBps, rate_GBps: {median: worst.rate_GBps}}];
    result.findings.push({kind: "slow_link", ranks: [FROM, TO], hosts: [pair.from_host, pair.to_host], factor: 10,
                          link: {...pair, cause: "link", direction: "forward"}, text: `The link from rank ${FROM} to rank ${TO} is slow.`});
}

result.findings = [{kind: "slow_rank", ranks: [SLOW_RANK], hosts: [hostOf(SLOW_RANK)], factor: 1.25, text: `Rank ${SLOW_RANK} is slow.`}];
addRun();
addLinks();
console.log(JSON.stringify(result));
