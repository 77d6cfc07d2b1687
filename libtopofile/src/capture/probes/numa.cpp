#include <algorithm>
#include <fmt/format.h>

#include "capture/probes/probes.hpp"

namespace topofile::sysfs {
namespace {

constexpr std::uint64_t kibibyte = 1024;

using Row = std::vector<std::uint64_t>;

/// From the `MemTotal: N kB` line, which in a node's file starts with `Node 0`.
std::optional<std::uint64_t> parse_total_memory(std::string_view meminfo) {
    constexpr std::string_view label = "MemTotal:";
    const std::size_t start = meminfo.find(label);
    const std::size_t end = meminfo.find("kB", start);
    if (end == meminfo.npos) {
        return std::nullopt;
    }
    const auto size = parse_unsigned(trim(meminfo.substr(start + label.size(), end - start - label.size())));
    return size && *size <= UINT64_MAX / kibibyte ? std::optional(*size * kibibyte) : std::nullopt;
}

std::optional<Row> parse_row(std::string_view text) {
    Row row;
    for (const std::string_view word : words(text)) {
        const auto distance = parse_unsigned(word);
        if (!distance) {
            return std::nullopt;
        }
        row.push_back(*distance);
    }
    return row;
}

std::vector<std::uint64_t> huge_page_sizes(const Dir& hugepages) {
    constexpr std::string_view prefix = "hugepages-";
    std::vector<std::uint64_t> sizes;
    for (const std::string& name : hugepages.names(prefix)) {
        if (const auto size = parse_unsigned(name.substr(prefix.size(), name.find("kB") - prefix.size()))) {
            sizes.push_back(*size * kibibyte);
        }
    }
    std::sort(sizes.begin(), sizes.end());
    return sizes;
}

/// `memory` holds `meminfo`.
void add_node(Survey& survey, std::uint32_t id, const Dir& dir, const std::optional<CpuSet>& cpus, const Dir& memory) {
    const ObjectBuilder node = survey.machine.add(Kind::numa);
    node.set(attr::id, id);
    node.set(attr::cpus, cpus);
    node.set(attr::memory, memory.read_as("meminfo", "a MemTotal line", parse_total_memory));
    if (auto sizes = huge_page_sizes((dir ? dir : survey.root / "sys/kernel/mm") / "hugepages"); !sizes.empty()) {
        node.set(attr::page_sizes, std::move(sizes));
    }
    survey.nodes.emplace(id, NumaNode{.dir = dir, .object = node, .cpus = cpus.value_or(CpuSet())});
}

/// A node without CPUs belongs with the nearest that have some, unless every node is as far as any other.
void locate_by_distance(const Survey& survey, const NumaNode& node, const Row& row, std::uint64_t own_distance) {
    std::map<std::uint64_t, CpuSet> cpus_at;
    auto distance = row.begin();
    for (const auto& [id, other] : survey.nodes) {
        if (!other.cpus.empty()) {
            cpus_at[*distance] |= other.cpus;
        }
        ++distance;
    }
    if (!cpus_at.empty() && cpus_at.begin()->first > own_distance && cpus_at.begin()->first < std::ranges::max(row)) {
        node.object.set(attr::local_cpus, cpus_at.begin()->second);
    }
}

void read_distances(const Survey& survey) {
    std::vector<std::optional<Row>> rows;
    for (const auto& [id, node] : survey.nodes) {
        std::optional<Row>& row = rows.emplace_back(node.dir.read_as("distance", "whole numbers", parse_row));
        if (row && row->size() != survey.nodes.size()) {
            node.dir.warn("distance", fmt::format("has {} for {}", count_of(row->size(), "column"),
                                                  count_of(survey.nodes.size(), "online node")));
            row.reset();
        }
        if (row && node.cpus.empty()) {
            locate_by_distance(survey, node, *row, (*row)[rows.size() - 1]);
        }
    }
    // A node whose row is lost has no column either.
    auto row = rows.begin();
    for (const auto& [id, node] : survey.nodes) {
        if (const std::optional<Row>& full = *row++) {
            Row kept;
            for (std::size_t column = 0; column < rows.size(); ++column) {
                if (rows[column]) {
                    kept.push_back((*full)[column]);
                }
            }
            node.object.set(attr::distances, std::move(kept));
        }
    }
}

void warn_of_overlap(const Survey& survey) {
    CpuSet claimed;
    for (const auto& [id, node] : survey.nodes) {
        if (node.cpus.intersects(claimed)) {
            node.dir.warn("cpulist", fmt::format("CPUs {} are in another node too: fake NUMA, or a firmware fault",
                                                 (node.cpus & claimed).to_string()));
            return;
        }
        claimed |= node.cpus;
    }
}

}  // namespace

void probe_numa(Survey& survey) {
    const Dir nodes = survey.root / "sys/devices/system/node";
    for (const Dir::Numbered& entry : nodes.numbered("node")) {
        if (const Dir dir = nodes / entry.name) {
            const std::optional<CpuSet> cpus = dir.read_cpus("cpulist", "cpumap");
            add_node(survey, entry.number, dir, cpus ? std::optional(*cpus & survey.online) : std::nullopt, dir);
        }
    }
    if (survey.nodes.empty()) {
        add_node(survey, 0, Dir(), survey.online, survey.root / "proc");
    }
    read_distances(survey);
    warn_of_overlap(survey);
}

}  // namespace topofile::sysfs
