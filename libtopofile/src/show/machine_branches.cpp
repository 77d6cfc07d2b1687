#include <algorithm>
#include <fmt/format.h>
#include <unordered_map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/nesting.hpp"
#include "model/sources.hpp"
#include "show/views.hpp"

namespace topofile::outline {
namespace {

std::string size_of_cache(Object cache) {
    const auto size = cache.get(attr::cache_size);
    return size ? format_bytes(*size) : "size unknown";
}

std::string memory_of(std::span<const Object> nodes) {
    const Object node = nodes.front();
    const auto bytes = memory_extremes(nodes);
    std::string text = !bytes             ? ""
                       : bytes->most == 0 ? "no memory"
                                          : from_to(format_bytes(bytes->least), format_bytes(bytes->most));
    if (const auto kind = node.get(attr::memory_kind); kind && *kind != "dram") {
        text += fmt::format("{}({})", text.empty() ? "" : " ", *kind);
    }
    return text;
}

std::string clock_of(std::span<const Object> cores) {
    const auto clocks = clock_extremes(cores);
    return clocks ? from_to(fmt::format("{} MHz", clocks->least), fmt::format("{} MHz", clocks->most)) : "";
}

std::string kind_and_clock_of(std::span<const Object> cores) {
    const auto kind = kind_of_core(cores.front());
    if (!kind) {
        return {};
    }
    const std::string clock = clock_of(cores);
    const bool one_kind = std::ranges::all_of(cores, [&](Object core) { return kind_of_core(core) == kind; });
    const std::string name(kind->get(attr::core_type).value_or(one_kind ? kind->selector() : ""));
    return name + (name.empty() || clock.empty() ? "" : " at ") + clock;
}

Branch node_branch(Object node) {
    Branch branch = branch_for(node, Tone::memory);
    branch.measure = memory_of;
    if (node.get(attr::cpus) != nullptr && node.cpus().empty()) {
        const CpuSet* near = node.get(attr::local_cpus);
        branch.say(near != nullptr && !near->empty() ? "no CPUs, near cpus " + near->to_string() : "no CPUs");
    }
    for (const Object cache : children_of_kind(node, Kind::memory_cache)) {
        branch.say("memory-side cache " + size_of_cache(cache));
    }
    if (const auto cards = node.get(attr::backed_by)) {
        branch.say(fmt::format("on {}", *cards));
    }
    return branch;
}

Branch module_branch(Object module) {
    Branch branch = branch_for(module, Tone::memory);
    if (const auto size = module.get(attr::size)) {
        branch.say(format_bytes(*size));
    }
    branch.say(std::string(module.get(attr::technology).value_or("")));
    if (const auto speed = module.get(attr::configured_speed)) {
        branch.say(fmt::format("{} MT/s", *speed));
    }
    branch.say(std::string(module.get(attr::model).value_or("")));
    if (const auto slot = module.get(attr::slot)) {
        branch.names.emplace_back(*slot);
    }
    return branch;
}

class MachineOutline {
public:
    MachineOutline(const Topology& topology, std::vector<DeviceBranch> devices) {
        const Object machine = topology.machine();
        for (const Object node : topology.all(Kind::numa)) {
            const Object holder = level_around(cpus_beside(node), machine);
            extras_[holder.index()].nodes.push_back(node);
        }
        for (DeviceBranch& device : devices) {
            const auto node = home_node(device.anchor);
            const Object holder = node ? *node : level_around(near_cpus(device.anchor), machine);
            extras_[holder.index()].devices.push_back(std::move(device.branch));
        }
    }

    /// The lines below a level of the CPU tree. Its NUMA nodes take in those of its children that they cover.
    std::vector<Branch> contents(Object level) {
        const std::vector<Object> nodes = std::move(extras_[level.index()].nodes);
        std::vector<Branch> node_branches;
        std::unordered_map<std::uint32_t, std::size_t> node_of_cpu;
        for (const Object node : nodes) {
            for (const std::uint32_t cpu : node.cpus()) {
                node_of_cpu.try_emplace(cpu, node_branches.size());
            }
            node_branches.push_back(node_branch(node));
        }
        std::vector<Branch> uncovered;
        for (const Object child : level.children()) {
            if (child.kind() == Kind::package && child.cpus().empty() && is_reported(child)) {
                uncovered.push_back(cpu_branch(child));
            }
            if (!kinds::cpu_tree.contains(child.kind()) || child.cpus().empty()) {
                continue;
            }
            const auto owner = node_of_cpu.find(child.cpus().first());
            const bool covered = owner != node_of_cpu.end() && nodes[owner->second].cpus().includes(child.cpus());
            (covered ? node_branches[owner->second].children : uncovered).push_back(cpu_branch(child));
        }
        std::vector<Branch> lines;
        std::vector<Branch> after;
        for (std::size_t index = 0; index < nodes.size(); ++index) {
            add_devices(nodes[index], node_branches[index].children);
            (nodes[index].cpus().empty() ? after : lines).push_back(std::move(node_branches[index]));
        }
        std::ranges::move(uncovered, std::back_inserter(lines));
        std::ranges::move(after, std::back_inserter(lines));
        add_devices(level, lines);
        return lines;
    }

private:
    struct Extras {
        std::vector<Object> nodes;
        std::vector<Branch> devices;
    };

    void add_devices(Object holder, std::vector<Branch>& lines) {
        std::ranges::move(extras_[holder.index()].devices, std::back_inserter(lines));
    }

    Branch cpu_branch(Object level) {
        Branch branch = branch_for(level, level.kind() == Kind::package ? Tone::package : Tone::bold);
        branch.say(level.get(attr::model) ? product_name(level) : std::string(level.get(attr::subtype).value_or("")));
        if (level.kind() == Kind::cache) {
            branch.say(size_of_cache(level));
        }
        if (level.kind() == Kind::core || level.kind() == Kind::cpu) {
            branch.measure = kind_and_clock_of;
        }
        if (level.kind() == Kind::core) {
            describe_core(level, branch);
        } else if (level.kind() != Kind::cpu) {
            branch.children = contents(level);
        }
        return branch;
    }

    /// Threads and private caches are said on the core's own line.
    static void describe_core(Object core, Branch& branch) {
        branch.say(count_of(core.cpus().size(), "thread"));
        for (const Object part : core.descendants()) {
            if (part.kind() == Kind::cache) {
                branch.say(cache_name(part) + ' ' + size_of_cache(part));
            }
            if (part.get(attr::alias) || part.get(attr::label)) {
                branch.children.push_back(branch_for(part, Tone::bold));
            }
        }
    }

    /// What is shown under an object besides its children, by the object's index.
    std::unordered_map<std::uint32_t, Extras> extras_;
};

}  // namespace

std::vector<Branch> machine_branches(const Topology& topology, std::vector<DeviceBranch> devices) {
    std::vector<Branch> lines = MachineOutline(topology, std::move(devices)).contents(topology.machine());
    std::ranges::transform(topology.all(Kind::dimm), std::back_inserter(lines), module_branch);
    std::ranges::transform(topology.all(Kind::cxl_region), std::back_inserter(lines), region_branch);
    return lines;
}

}  // namespace topofile::outline
