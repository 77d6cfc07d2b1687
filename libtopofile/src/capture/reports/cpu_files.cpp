#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "capture/reports/paste.hpp"
#include "capture/reports/sysfs_files.hpp"

namespace topofile::reports {
namespace {

using CpuValues = std::map<CpuField, std::string>;

bool has_all_distances(const Processors& processors) {
    return std::ranges::all_of(
        processors.nodes, [&](const auto& entry) { return entry.second.distances.size() == processors.nodes.size(); });
}

bool has_all_node_cpus(const Processors& processors) {
    return processors.lists_all_nodes() &&
           std::ranges::all_of(processors.nodes, [](const auto& entry) { return entry.second.cpus.has_value(); });
}

/// The CPUs of each socket, where they follow from the NUMA nodes: each socket has as many, and those of one socket
/// are nearer to each other than to any others. Node numbers alone do not tell, as some firmware interleaves them.
std::vector<CpuSet> sockets_by_nodes(const Processors& processors, std::uint64_t sockets) {
    std::vector<const ListedNode*> nodes;
    std::vector<std::size_t> columns;
    std::size_t column = 0;
    for (const auto& [id, node] : processors.nodes) {
        if (node.cpus && !node.cpus->empty()) {
            nodes.push_back(&node);
            columns.push_back(column);
        }
        ++column;
    }
    const std::size_t each = nodes.size() / sockets;
    if (!has_all_node_cpus(processors) || each * sockets != nodes.size() || each == 0 ||
        (each > 1 && !has_all_distances(processors))) {
        return {};
    }
    if (each == 1) {
        return mapped(nodes, [](const ListedNode* node) { return *node->cpus; });
    }
    std::set<CpuSet> found;
    for (const ListedNode* const node : nodes) {
        std::vector<std::uint64_t> row = mapped(columns, [node](std::size_t at) { return node->distances[at]; });
        std::ranges::nth_element(row, row.begin() + static_cast<std::ptrdiff_t>(each));
        CpuSet near;
        std::size_t count = 0;
        for (std::size_t other = 0; other < nodes.size(); ++other) {
            if (node->distances[columns[other]] < row[each]) {
                near |= *nodes[other]->cpus;
                ++count;
            }
        }
        if (count != each) {
            return {};
        }
        found.insert(near);
    }
    return found.size() == sockets ? std::vector(found.begin(), found.end()) : std::vector<CpuSet>();
}

/// Some hypervisors list each CPU as a processor, without a name or cores.
std::vector<CpuValues> firmware_packages(const DmiTable& table, const Processors& processors) {
    std::vector<CpuValues> packages;
    for (const auto& [handle, record] : table.records) {
        const std::string signature = value_at(record.values, "Signature").value_or("");
        if (record.type != 4 || !value_at(record.values, "Status").value_or("").starts_with("Populated") ||
            holds(record.values.at("Status"), "Disabled") ||
            (!record.values.contains("Version") && !record.values.contains("Core Count"))) {
            continue;
        }
        CpuValues& values = packages.emplace_back();
        if (const auto version = value_at(record.values, "Version")) {
            values.emplace(CpuField::model, *version);
        }
        for (const auto& [field, label] : {std::pair(CpuField::family, "Family "),
                                           {CpuField::model_number, "Model "},
                                           {CpuField::stepping, "Stepping "}}) {
            const std::string_view number = word_after(signature, label);
            if (!number.empty() && field != CpuField::stepping && processors.values.contains(CpuField::family) &&
                value_at(processors.values, field).value_or(std::string(number)) != number) {
                refuse_other_machine(record.where, "dmidecode has another family or model of CPU than lscpu");
            }
            values.emplace(field, number);
        }
    }
    return packages;
}

void add_package(ObjectBuilder machine, const CpuSet& cpus, const CpuValues& values) {
    const ObjectBuilder package = machine.add(Kind::package);
    const auto number = [&](CpuField field) { return parse_unsigned(value_at(values, field).value_or("")); };
    package.set(attr::cpus, cpus);
    package.set(attr::vendor, value_at(values, CpuField::vendor));
    package.set(attr::model, value_at(values, CpuField::model));
    package.set(attr::microcode, value_at(values, CpuField::microcode));
    if (number(CpuField::family)) {
        package.set(attr::cpu_family, number(CpuField::family));
        package.set(attr::cpu_model_number, number(CpuField::model_number));
        package.set(attr::cpu_stepping, number(CpuField::stepping));
    }
}

/// False unless a table has the package and core of every CPU.
bool add_tabled_cpus(const Processors& processors, const sysfs::Survey& survey) {
    std::map<std::uint64_t, CpuSet> packages;
    std::map<std::pair<std::uint64_t, std::uint64_t>, CpuSet> cores;
    for (const std::uint32_t number : survey.online) {
        const auto cpu = value_at(processors.cpus, number);
        if (!cpu || !cpu->package || !cpu->core) {
            return false;
        }
        packages[*cpu->package].add(number);
        cores[{*cpu->package, *cpu->core}].add(number);
    }
    for (const auto& [id, cpus] : packages) {
        add_package(survey.machine, cpus, processors.values);
    }
    for (const auto& [id, cpus] : cores) {
        survey.machine.add(Kind::core).set(attr::cpus, cpus);
    }
    return !packages.empty();
}

}  // namespace

CpuSet known_cpus(const Processors& processors) {
    if (processors.online) {
        return *processors.online;
    }
    std::vector<CpuSet::Range> ranges = mapped(processors.cpus, [](const auto& entry) {
        return CpuSet::Range{entry.first, entry.first};
    });
    for (const auto& [id, node] : processors.nodes) {
        if (node.cpus) {
            std::ranges::copy(node.cpus->ranges(), std::back_inserter(ranges));
        }
    }
    std::ranges::sort(ranges);
    CpuSet cpus;
    for (const CpuSet::Range range : ranges) {
        cpus.add(range.first, range.last);
    }
    return cpus;
}

void write_cpu_files(const Processors& processors, sysfs::MemoryTree& tree) {
    if (const CpuSet online = known_cpus(processors); !online.empty()) {
        write_text(tree, "sys/devices/system/cpu/online", online.to_string());
        write_text(tree, "sys/devices/system/cpu/present", (online | processors.offline).to_string());
    }
}

void write_node_files(const Processors& processors, sysfs::MemoryTree& tree) {
    const bool has_distances = has_all_distances(processors);
    for (const auto& [id, node] : processors.nodes) {
        const std::string folder = fmt::format("sys/devices/system/node/node{}/", id);
        tree.add({.type = TarMember::Type::folder, .path = folder});
        if (node.cpus) {
            write_text(tree, folder + "cpulist", node.cpus->to_string() + '\n');
        }
        if (node.memory) {
            write_text(tree, folder + "meminfo", fmt::format("MemTotal: {} kB", *node.memory >> 10));
        }
        if (has_distances) {
            write_text(tree, folder + "distance", fmt::to_string(fmt::join(node.distances, " ")));
        }
    }
}

void complete_cpus(const Processors& processors, const DmiTable& table, const sysfs::Survey& survey, Gaps& gaps) {
    const std::vector<CpuValues> described = firmware_packages(table, processors);
    if (!processors.online && !has_all_node_cpus(processors)) {
        gaps.add(survey.online.empty() && !described.empty() ? "threads" : "cpu");
    }
    if (add_tabled_cpus(processors, survey)) {
        return;
    }
    if (!survey.online.empty() || !described.empty()) {
        gaps.add("cores");
    }
    const auto stated = parse_unsigned(value_at(processors.values, CpuField::sockets).value_or(""));
    const bool by_lscpu = stated > 0U && stated <= survey.online.size();
    const std::size_t sockets = by_lscpu ? *stated : described.size();
    if (!by_lscpu && (!table.ended || sockets == 0) && (sockets > 0 || !survey.online.empty())) {
        gaps.add("packages");
    }
    std::vector<CpuSet> cpus;
    if (sockets > 0 && (by_lscpu || table.ended)) {
        cpus = sockets == 1 ? std::vector{survey.online} : sockets_by_nodes(processors, sockets);
    }
    cpus.resize(sockets);
    for (std::size_t index = 0; index < sockets; ++index) {
        add_package(survey.machine, cpus[index] & survey.online,
                    by_lscpu || processors.values.contains(CpuField::model) ? processors.values : described[index]);
    }
}

}  // namespace topofile::reports
