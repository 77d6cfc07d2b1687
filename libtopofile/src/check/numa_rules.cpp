#include <algorithm>
#include <fmt/format.h>
#include <set>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "check/rules.hpp"
#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "model/nesting.hpp"
#include "model/selector.hpp"
#include "model/twins.hpp"

namespace topofile::health {
namespace {

/// Firmware, the kernel and the hole below 4 GiB take up to about 3 GiB, mostly from the first node. One module in 24
/// is 4%. On a small node, a quarter is too much if a module can be that small.
bool differs_by_a_module(std::uint64_t one, std::uint64_t other) {
    constexpr std::uint64_t most_reserved = std::uint64_t{3584} << 20;
    constexpr std::uint64_t smallest_module = std::uint64_t{512} << 20;
    const auto [less, more] = std::minmax(one, other);
    const std::uint64_t gap = more - less;
    return gap > more / 30 && gap > std::clamp(more / 4, smallest_module, most_reserved);
}

/// The nodes with CPUs, or none if any two overlap, as those of fake NUMA and of broken firmware do.
std::vector<Object> separate_nodes(const Topology& topology) {
    std::vector<Object> nodes;
    CpuSet taken;
    for (const Object node : topology.all(Kind::numa)) {
        if (node.cpus().intersects(taken)) {
            return {};
        }
        if (!node.cpus().empty()) {
            nodes.push_back(node);
            taken |= node.cpus();
        }
    }
    return nodes;
}

std::uint64_t cores_in(Object holder) {
    std::vector<std::uint32_t> cores;
    for (const std::uint32_t id : holder.cpus()) {
        const auto cpu = find_cpu(holder, id);
        if (const auto core = cpu ? enclosing(*cpu, Kind::core) : std::nullopt) {
            cores.push_back(core->index());
        }
    }
    std::ranges::sort(cores);
    return cores.size() - std::ranges::unique(cores).size();
}

/// What is senseless in one node's row of the matrix, if anything.
std::optional<std::string> nonsense_from(const Measured& node, const std::vector<Measured>& nodes) {
    const auto local = numa_distance(node.object, node.object);
    std::optional<Measured> farthest_inside;
    std::optional<Measured> nearest_outside;
    for (const Measured& other : nodes) {
        const auto distance = numa_distance(node.object, other.object);
        if (other.object == node.object || !distance || !local) {
            continue;
        }
        if (*distance <= *local) {
            return fmt::format("{} to {}, and {} to itself", *distance, other.object.selector(), *local);
        }
        if (other.value == node.value && (!farthest_inside || *distance > farthest_inside->value)) {
            farthest_inside = {other.object, *distance};
        } else if (other.value != node.value && (!nearest_outside || *distance < nearest_outside->value)) {
            nearest_outside = {other.object, *distance};
        }
    }
    if (node.value != 0 && farthest_inside && nearest_outside && nearest_outside->value < farthest_inside->value) {
        return fmt::format("{} to {} in its own package, and {} to {} in another", farthest_inside->value,
                           farthest_inside->object.selector(), nearest_outside->value,
                           nearest_outside->object.selector());
    }
    return std::nullopt;
}

}  // namespace

void unequal_memory(Inspection& inspection) {
    Twins<std::string_view> sorts;
    const auto add = [&](Object node, std::string_view sort) {
        if (const auto memory = node.get(attr::memory)) {
            sorts[sort].push_back({node, *memory});
        } else {
            inspection.lacks("memory sizes", "numa");
        }
    };
    const auto packages = inspection.topology.all(Kind::package);
    const bool some_have_none = std::ranges::any_of(packages, has_dies_without_memory);
    for (const Object node : separate_nodes(inspection.topology)) {
        if (!some_have_none || node.get(attr::memory) != 0U) {
            add(node, node.get(attr::memory_kind).value_or("dram"));
        }
    }
    // Other nodes without CPUs have whatever size their owner gave them.
    for (const Object node : inspection.topology.all(Kind::numa)) {
        if (node.cpus().empty() && node.get(attr::memory_kind) == "hbm") {
            add(node, "separate hbm");
        }
    }
    if (inspection.topology.all(Kind::numa).empty()) {
        inspection.lacks("NUMA nodes", "numa");
    }
    for (const auto& [sort, nodes] : sorts) {
        const Measured usual = typical_of(nodes);
        for (const Measured& node : nodes) {
            if (differs_by_a_module(node.value, usual.value)) {
                inspection.report(node.object, {.brief = node.value == 0 ? "no memory" : format_bytes(node.value),
                                                .detail = fmt::format(", but {} has {}", usual.object.selector(),
                                                                      format_bytes(usual.value)),
                                                .others = format_bytes(usual.value)});
            }
        }
    }
}

void unequal_cores(Inspection& inspection) {
    const Topology& topology = inspection.topology;
    const std::vector<Object> separate = separate_nodes(topology);
    if (separate.size() == 1) {
        return;
    }
    if (topology.all(Kind::core).empty() || is_unread(topology.machine(), "disallowed")) {
        inspection.lacks("full list of cores", "cpu");
        return;
    }
    // Some processors do not divide evenly into nodes: 43, 43 and 42. Then all packages still have the same total.
    std::set<std::uint64_t> package_sizes;
    std::ranges::transform(topology.all(Kind::package), std::inserter(package_sizes, package_sizes.end()), cores_in);
    const CpuSet& offline = offline_cpus_of(topology.machine());
    if (separate.empty() || (package_sizes.size() == 1 && (offline.empty() || is_smt_off(topology)))) {
        return;
    }
    const auto nodes = mapped(separate, [](Object node) { return Measured{node, cores_in(node)}; });
    const Measured usual = typical_of(nodes);
    for (const Measured& node : nodes) {
        if (node.value != usual.value) {
            inspection.report(node.object,
                              {.brief = count_of(node.value, "core"),
                               .detail = fmt::format(", but {} has {}", usual.object.selector(), usual.value),
                               .others = std::to_string(usual.value)});
        }
    }
}

void offline_cpus(Inspection& inspection) {
    const Topology& topology = inspection.topology;
    const CpuSet* const unplugged = topology.machine().get(attr::unplugged_cpus);
    const CpuSet offline = offline_cpus_of(topology.machine()) - (unplugged != nullptr ? *unplugged : CpuSet());
    if (topology.all(Kind::cpu).empty() || (!offline.empty() && topology.all(Kind::core).empty())) {
        inspection.lacks("full list of cores", "cpu");
    } else if (!offline.empty() && !is_smt_off(topology)) {
        inspection.report(topology.machine(), {.brief = count_of(offline.size(), "CPU") + " offline",
                                               .detail = ": cpu:" + offline.to_string()});
    }
}

void senseless_distances(Inspection& inspection) {
    // The figure is the index of the node's package, or 0 where it has none.
    std::vector<Measured> nodes;
    for (const Object node : separate_nodes(inspection.topology)) {
        const auto package = sole_package_near(node);
        nodes.push_back({node, package ? package->index() : 0});
    }
    if (nodes.size() < 2) {
        if (is_unread(inspection.topology.machine(), "numa")) {
            inspection.lacks("NUMA nodes", "numa");
        }
        return;
    }
    for (const Measured& node : nodes) {
        if (node.object.get(attr::distances) == nullptr) {
            inspection.lacks("NUMA distances", "numa");
        } else if (const auto nonsense = nonsense_from(node, nodes)) {
            // The matrix is one table of the firmware's, so one example will do.
            inspection.report(node.object, {.brief = "senseless distances", .detail = ": " + *nonsense});
            return;
        }
    }
}

}  // namespace topofile::health
