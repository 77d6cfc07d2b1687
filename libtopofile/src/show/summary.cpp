#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

#include "base/json_writer.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/sources.hpp"
#include "show/views.hpp"

namespace topofile::outline {
namespace {

using Count = std::optional<std::uint64_t>;
/// The values that something takes across the machine, such as threads per core.
using Spread = std::set<std::uint64_t>;

struct Totals {
    Count packages;
    Count numa_nodes;
    Count cores;
    Count threads;
    Count gpus;
    Count nics;
    Count drives;
    Count memory_bytes;
};

/// The caches of one level, type and size.
struct CacheSort {
    Object sample;
    std::uint64_t count = 0;
    /// How many cores each serves; threads, in a file without cores.
    Spread sharers;

    [[nodiscard]] bool shared() const { return *sharers.rbegin() > 1; }
};

Count unless_none(std::uint64_t count) { return count > 0 ? Count(count) : std::nullopt; }

Totals totals_of(const Topology& topology) {
    const auto count = [&](Kind kind) { return unless_none(topology.all(kind).size()); };
    Totals totals{.packages = count(Kind::package),
                  .numa_nodes = count(Kind::numa),
                  .cores = count(Kind::core),
                  .threads = count(Kind::cpu)};
    for (const Object node : topology.all(Kind::numa)) {
        if (const auto memory = node.get(attr::memory)) {
            totals.memory_bytes = totals.memory_bytes.value_or(0) + *memory;
        }
    }
    // No GPUs is a fact only if PCI was looked at. Other tools can leave all of it out, and NCCL never lists drives.
    const Object machine = topology.machine();
    if (count(Kind::pci) || (sees(machine, Sight::own_gaps) && !is_unread(machine, "pci"))) {
        totals.gpus = topology.gpus().size();
        totals.nics = topology.nics().size();
        totals.drives = sees(machine, Sight::all_cards) ? Count(topology.drives().size()) : std::nullopt;
    }
    return totals;
}

std::vector<CacheSort> cache_sorts(const Topology& topology) {
    const Kind unit = topology.all(Kind::core).empty() ? Kind::cpu : Kind::core;
    std::map<std::pair<std::string, Count>, CacheSort> by_name_and_size;
    for (const Object cache : topology.all(Kind::cache)) {
        const std::pair key(cache_name(cache), cache.get(attr::cache_size));
        CacheSort& sort = by_name_and_size.try_emplace(key, CacheSort{cache}).first->second;
        ++sort.count;
        sort.sharers.insert(std::max<std::uint64_t>(1, std::ranges::count(cache.descendants(), unit, &Object::kind)));
    }
    return mapped(by_name_and_size, [](auto& entry) { return std::move(entry.second); });
}

Spread threads_per_core(const Topology& topology) {
    Spread spread;
    for (const Object core : topology.all(Kind::core)) {
        spread.insert(core.cpus().size());
    }
    return spread;
}

/// Counts the nodes that have CPUs in the package.
Spread nodes_per_package(const Topology& topology) {
    Spread spread;
    for (const Object package : topology.all(Kind::package)) {
        spread.insert(near_nodes(package).size());
    }
    spread.erase(0);
    return spread;
}

std::string text_of(const Spread& spread) {
    return spread.size() == 1 ? std::to_string(*spread.begin())
                              : fmt::format("{} to {}", *spread.begin(), *spread.rbegin());
}

std::string text_of(Count count) { return count ? std::to_string(*count) : "unknown"; }

std::string aside(const Spread& spread, std::string_view per) {
    return spread.empty() ? "" : fmt::format(" ({} per {})", text_of(spread), per);
}

std::string text_of(const CacheSort& sort, std::string_view unit) {
    const auto size = sort.sample.get(attr::cache_size);
    return fmt::format("{} × {}, {}", sort.count, size ? format_bytes(*size) : "unknown size",
                       sort.shared() ? fmt::format("shared by {} {}", text_of(sort.sharers), unit) : "private");
}

/// The number if it is the same throughout.
Count uniform(const Spread& spread) { return spread.size() == 1 ? Count(*spread.begin()) : std::nullopt; }

}  // namespace

std::vector<std::string> total_counts(const Topology& topology) {
    const Totals totals = totals_of(topology);
    std::vector<std::string> parts;
    const auto add = [&](Count count, std::string_view noun) {
        if (count > 0U) {
            parts.push_back(count_of(*count, noun));
        }
    };
    add(totals.packages, "package");
    add(totals.numa_nodes, "NUMA node");
    add(totals.cores, "core");
    add(totals.threads, "thread");
    if (totals.memory_bytes) {
        parts.push_back(format_bytes(*totals.memory_bytes));
    }
    add(totals.gpus, "GPU");
    add(totals.nics, "NIC");
    add(totals.drives, "drive");
    return parts;
}

void print_summary(const Topology& topology, Lines& lines) {
    const Totals totals = totals_of(topology);
    const auto row = [&](const std::string& title, const std::string& value) {
        constexpr unsigned indent = 14;
        lines.add_row(title, indent, std::span(&value, 1), Tone::bold);
    };
    row("Packages", text_of(totals.packages));
    row("NUMA nodes", text_of(totals.numa_nodes) + aside(nodes_per_package(topology), "package"));
    row("Cores", text_of(totals.cores));
    row("Threads", text_of(totals.threads) + aside(threads_per_core(topology), "core"));
    if (const CpuSet& offline = offline_cpus_of(topology.machine()); !offline.empty()) {
        row("Offline CPUs", offline.to_string());
    }
    for (const CacheSort& sort : cache_sorts(topology)) {
        row(cache_name(sort.sample) + " caches", text_of(sort, totals.cores ? "cores" : "threads"));
    }
    row("Memory", totals.memory_bytes ? format_bytes(*totals.memory_bytes) : "unknown");
    row("GPUs", text_of(totals.gpus));
    row("NICs", text_of(totals.nics));
    row("Drives", text_of(totals.drives));
}

std::string summary_json(const Topology& topology) {
    const Totals totals = totals_of(topology);
    JsonWriter json;
    json.begin_object()
        .field("packages", totals.packages)
        .field("numa_nodes", totals.numa_nodes)
        .field("cores", totals.cores)
        .field("threads", totals.threads)
        .field("gpus", totals.gpus)
        .field("nics", totals.nics)
        .field("drives", totals.drives)
        .field("memory_bytes", totals.memory_bytes)
        .field("threads_per_core", uniform(threads_per_core(topology)))
        .field("numa_nodes_per_package", uniform(nodes_per_package(topology)));
    json.key("caches").begin_array();
    for (const CacheSort& sort : cache_sorts(topology)) {
        json.begin_object()
            .field("level", sort.sample.get(attr::level))
            .field("type", sort.sample.get(attr::cache_type))
            .field("size_bytes", sort.sample.get(attr::cache_size))
            .field("count", sort.count)
            .field("shared", sort.shared())
            .end_object();
    }
    return json.end_array().end_object().finish();
}

}  // namespace topofile::outline
