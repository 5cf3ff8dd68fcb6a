// Writes a made-up result for each night of a year, with the sections and keys of real ones, for the benchmarks.
//
//   node make-year.js FOLDER check|run NODES RANKS_PER_NODE [DAYS]
//
// Every figure scatters by 2%, and every tenth night a node is drained, which renumbers the ranks. On day 200, the
// first card of node 7 loses 20%. From day 100 on, the first card of node 9 drifts down by 15% in all.
"use strict";
const fs = require("fs");
const run = require("../testing/data/result-format-1.json"), network = require("../testing/data/result-network.json");

const [FOLDER, KIND] = process.argv.slice(2), NODES = Number(process.argv[4]), PER_NODE = Number(process.argv[5]);
const DAYS = Number(process.argv[6] ?? 365), MATRIX_SIDE = 2048, GFLOPS = 500, BUFFERS = ["host", "gpu"], WORST_LINKS = 256;

/** @typedef {{node: number, host: string, card: number, rank: number, gflops: number}} Device */

let seed = 1;
const random = () => (seed = seed * 48271 % 2147483647) / 2147483647;

/** @type {(value: number) => number} */
const measured = value => value * (1 + 0.02 * Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random()));

/** @type {(day: number) => Device[]} */
function devicesOn(day) {
    const nodes = [...Array(NODES).keys()].filter(node => day % 10 !== 0 || node !== 10 + day % (NODES - 10));
    return nodes.flatMap((node, place) => [...Array(PER_NODE).keys()].map(card => {
        const loss = card > 0 ? 0 : node === 7 && day >= 200 ? 0.2 : node === 9 ? 0.15 * Math.max(0, day - 100) / 265 : 0;
        return {node, host: `node${String(node).padStart(4, "0")}`, card, rank: place * PER_NODE + card, gflops: GFLOPS * (1 - loss)};
    }));
}

/** @type {(device: Device) => object} */
const rankRow = ({node, host, card, rank, gflops}) => ({
    rank, host, backend: "gpu", device: "Made-up GPU", device_index: card, pci_address: `0000:c${card}:00.0`,
    device_uuid: `GPU-00000000-0000-0000-0000-${String(node * PER_NODE + card).padStart(12, "0")}`, promised_gbs: 3352.32,
    cpus: `${8 * card}-${8 * card + 7}`, numa_node: card >> 1, threads: 1, cores: 8, node_gpus: PER_NODE,
    ...KIND === "run" && {rows: 2 ** 24, compute_seconds: 25000 / measured(gflops), wait_seconds: measured(10)},
    telemetry: {source: "nvml", mean_watts: measured(600), power_limit_watts: 700, core_mhz: measured(1900), memory_mhz: 2619,
                max_celsius: 70, throttle_reasons: [], ecc_corrected: 0, ecc_uncorrected: 0}});

const linkFigures = () => ({send_usec: measured(0.4), one_way_usec: measured(2), rate_GBps: measured(20)});

/** @type {(hosts: Device[]) => object} `hosts` has each node's first device. */
function linkSections(hosts) {
    const perCell = Math.ceil(hosts.length / MATRIX_SIDE), size = Math.ceil(hosts.length / perCell);
    const packed = {first: 1, ratio: 1.01, rows: Array(size).fill("".padEnd(size, "OPQ"))};
    /** @type {(row: object) => object[]} */
    const worst = row => BUFFERS.flatMap(buffers => Array(Math.min(WORST_LINKS, hosts.length * PER_NODE)).fill({...row, buffers}));
    return {
        latency: worst(network.latency[0]), p2p: worst(network.p2p[0]),
        link_classes: BUFFERS.map(buffers => ({...network.link_classes[0], class: "between nodes", buffers, typical: linkFigures()})),
        link_coverage: BUFFERS.map(buffers => ({buffers, planned_bytes: 2 ** 22, hosts: hosts.length, unjudged_hosts: 0})),
        host_links: BUFFERS.flatMap(buffers => hosts.map(({host, rank}) => ({
            host, buffers, first_rank: rank, ranks: PER_NODE, links: hosts.length - 1, verdict: "passed",
            sent: linkFigures(), received: linkFigures(), slowest_rank: linkFigures()}))),
        node_links: BUFFERS.map(buffers => ({buffers, size, hosts_per_cell: perCell, coverage: 1,
                                             send_usec: packed, one_way_usec: packed, rate_GBps: packed}))};
}

/** @type {(devices: Device[], hosts: Device[]) => object} */
const checkSections = (devices, hosts) => ({
    solo: {emulated: false, median_gflops: GFLOPS, devices: devices.map(({rank, gflops}) => ({
        rank, outcome: "passed", rating_gflops: measured(gflops), bandwidth_gbs: measured(3000), iterations: 51, sets: 100, stray_sets: 0}))},
    nodes: hosts.map(({host, gflops}) =>
        ({host, verdict: "passed", causes: [], rating_gflops: measured(PER_NODE * gflops), ranks: PER_NODE, gpus: PER_NODE})),
    noise: {...network.noise, typical_lost_fraction: measured(0.001), ranks: devices.map(({rank, host}) => ({
        rank, host, lost_fraction: measured(0.001), steady_lost_fraction: measured(0.001), longest_usec: measured(30),
        interruptions: 100, noisy: false}))}});

/** @type {(devices: Device[]) => object} */
const runSections = devices => ({hpcg: {
    ...run.hpcg, equations: 2 ** 24 * devices.length, flops: 25000e9 * devices.length,
    rating_gflops: measured(0.8 * GFLOPS * devices.length), set_seconds: Array.from({length: 120}, () => measured(0.5))}});

for (let day = 0; day < DAYS; day++) {
    const devices = devicesOn(day), hosts = devices.filter(device => device.card === 0);
    const date = new Date(Date.UTC(2026, 0, 1 + day, 2)).toISOString().replace(".000", "");
    const result = {format: 1, plan: {...run.plan, backend: "gpu", local: [256, 256, 256]},
                    ...KIND === "run" ? runSections(devices) : checkSections(devices, hosts),
                    ranks: devices.map(rankRow), ...linkSections(hosts), findings: [], provenance: {...run.provenance, date}};
    fs.writeFileSync(`${FOLDER}/rochpcg_${date.slice(0, 10)}.json`, JSON.stringify(result, null, 1));
}
