// A machine whose devices and links a test sets, and the results that it gives night after night.
#pragma once

#include <algorithm>
#include <cmath>
#include <ctime>
#include <jansson.h>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

extern "C" {
#include "base/random.h"
#include "results/record.h"
}

using Tree = std::unique_ptr<json_t, void (*)(json_t *)>;

inline Tree own(json_t *tree)
{
    return {tree, [](json_t *owned) { json_decref(owned); }};
}

inline Tree with(Tree result, const std::string &sections)
{
    if (json_object_update(result.get(), own(json_loads(sections.c_str(), 0, nullptr)).get()) != 0)
        throw std::invalid_argument(sections);
    return result;
}

// An allreduce and an allgather from 8 bytes on. The second's sizes are multiples of the ranks, and its times
// are scaled from a size on.
inline std::string collectives(int ranks, double factor = 1, int from_bytes = 0, int most_bytes = 1 << 20)
{
    std::string rows;
    for (int bytes = 8; bytes <= most_bytes; bytes *= 2) {
        double usec = 5 + bytes / 1e4;
        rows +=
            std::string(rows.empty() ? "" : ",") + R"({"name": "allreduce", "transport": "mpi", "bytes": )" +
            std::to_string(bytes) + R"(, "time_usec": )" + std::to_string(usec) +
            R"(}, {"name": "allgather", "transport": "mpi", "bytes": )" +
            std::to_string(bytes - bytes % ranks) + R"(, "block_bytes": )" + std::to_string(bytes / ranks) +
            R"(, "time_usec": )" + std::to_string(bytes >= from_bytes ? factor * usec : usec) + "}";
    }
    return R"({"collectives": [)" + rows + "]}";
}

struct MadeUpMachine {
    struct Device {
        std::string host, address, uuid;
        double gflops = 500, power_limit_watts = 700;
        const char *outcome = "passed";
    };
    struct Node {
        double link_gibs = 20, link_usec = 2, lost_fraction = 0.001, job_share = 0.9;
        const char *verdict = "passed";
    };

    static constexpr time_t first_day = 1767225600; // 2026-01-01, which is day 0

    std::vector<Device> devices; // in the order of the ranks
    std::map<std::string, Node> nodes;
    std::string model = "Made-up GPU", driver = "550.1", mpi = "Open MPI v4.1.4", commit = "aaaaaaa",
                findings = "[]";
    int side = 256;
    double scatter = 0; // of every figure, as a share
    uint64_t seed = 1;

    MadeUpMachine(int hosts, int per_host, const std::string &prefix = "n")
    {
        for (int rank = 0; rank < hosts * per_host; rank++) {
            std::string host = prefix + std::to_string(rank / per_host),
                        slot = std::to_string(rank % per_host);
            devices.push_back(
                {host, "0000:0" + slot + ":00.0", std::string("GPU-").append(host).append("-").append(slot)});
            nodes[host];
        }
    }

    void drain(const std::string &host)
    {
        std::vector<Device> kept;
        for (const Device &device : devices)
            if (device.host != host)
                kept.push_back(device);
        devices = kept;
        nodes.erase(host);
    }

    void rename(const std::string &host, const std::string &name)
    {
        for (Device &device : devices)
            device.host = device.host == host ? name : device.host;
        nodes[name] = nodes[host];
    }

    // As an epilog sees it.
    MadeUpMachine only(const std::string &host) const
    {
        MadeUpMachine node = *this;
        for (const auto &other : nodes)
            if (other.first != host)
                node.drain(other.first);
        return node;
    }

    Tree solo(double day)
    {
        Tree root = begin(day);
        json_t *rows = json_array();
        for (size_t rank = 0; rank < devices.size(); rank++)
            json_array_append_new(rows,
                                  json_pack("{sisssf}", "rank", int(rank), "outcome", devices[rank].outcome,
                                            "rating_gflops", measured(devices[rank].gflops)));
        // Only the devices may count, so the summary stays as it is.
        put(root, "solo", json_pack("{sisiso}", "median_gflops", 500, "least_gflops", 400, "devices", rows));
        return root;
    }

    // The slowest device sets the pace.
    Tree run(double day)
    {
        Tree root = begin(day);
        double ranks = double(devices.size()), least = 1e30;
        for (size_t rank = 0; rank < devices.size(); rank++) {
            json_t *row = json_array_get(json_object_get(root.get(), "ranks"), rank);
            json_object_set_new(row, "rows", json_real(1e6));
            json_object_set_new(row, "compute_seconds", json_real(1000 / measured(devices[rank].gflops)));
            least = std::min(least, devices[rank].gflops);
        }
        json_object_set_new(json_object_get(root.get(), "plan"), "grid", json_pack("[fii]", ranks, 1, 1));
        put(root, "hpcg",
            json_pack("{sbsfsfsfs[]s{}}", "valid", 1, "rating_gflops", measured(least) * ranks, "flops",
                      1e12 * ranks, "equations", 1e6 * ranks, "set_seconds", "checks"));
        return root;
    }

    Tree check(double day)
    {
        Tree root = solo(day);
        json_t *verdicts = json_array(), *links = json_array(), *noise = json_array();
        std::map<std::string, std::vector<double>> ratings;
        for (size_t rank = 0; rank < devices.size(); rank++) {
            ratings[devices[rank].host].push_back(devices[rank].gflops);
            json_array_append_new(noise, json_pack("{sisf}", "rank", int(rank), "steady_lost_fraction",
                                                   measured(nodes[devices[rank].host].lost_fraction)));
        }
        for (const auto &[host, gflops] : ratings) {
            const Node &node = nodes[host];
            double rating =
                node.job_share * double(gflops.size()) * *std::min_element(gflops.begin(), gflops.end());
            json_array_append_new(verdicts, json_pack("{sssssf}", "host", host.c_str(), "verdict",
                                                      node.verdict, "rating_gflops", measured(rating)));
            Tree way = own(json_pack("{sfsf}", "one_way_usec", measured(node.link_usec), "rate_GBps",
                                     measured(node.link_gibs)));
            json_array_append_new(
                links, json_pack("{sssOsO}", "host", host.c_str(), "sent", way.get(), "received", way.get()));
        }
        put(root, "nodes", verdicts);
        put(root, "host_links", links);
        put(root, "noise", json_pack("{sfso}", "typical_lost_fraction", 0.001, "ranks", noise));
        return root;
    }

    // The plan, the ranks, the findings and the provenance.
    Tree begin(double day) const
    {
        json_t *ranks = json_array();
        for (size_t rank = 0; rank < devices.size(); rank++) {
            const Device &device = devices[rank];
            json_array_append_new(ranks,
                                  json_pack("{sisssssssss{sf}}", "rank", int(rank), "host",
                                            device.host.c_str(), "device", model.c_str(), "pci_address",
                                            device.address.c_str(), "device_uuid", device.uuid.c_str(),
                                            "telemetry", "power_limit_watts", device.power_limit_watts));
        }
        json_t *provenance = json_pack("{ssssssss}", "version", "1.0.0", "commit", commit.c_str(), "driver",
                                       driver.c_str(), "mpi_library", mpi.c_str());
        record_put_date(provenance, "date", first_day + time_t(day * 86400));
        return own(json_pack("{sis{sssss[iii]}sososo}", "format", 1, "plan", "backend", "gpu", "rules",
                             "vendor", "local", side, side, side, "ranks", ranks, "findings",
                             json_loads(findings.c_str(), 0, nullptr), "provenance", provenance));
    }

private:
    static void put(const Tree &root, const char *key, json_t *value)
    {
        json_object_set_new(root.get(), key, value);
    }

    // With normal scatter, by Box and Muller's method.
    double measured(double value)
    {
        double radius = std::sqrt(-2 * std::log1p(-random_fraction(&seed)));
        return value * (1 + scatter * radius * std::cos(2 * M_PI * random_fraction(&seed)));
    }
};
