#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/pcie_link.hpp"
#include "model/selector.hpp"
#include "model/slots.hpp"
#include "show/views.hpp"

namespace topofile::outline {
namespace {

Tone tone_of(Object function) {
    switch (role_of(function)) {
        case Role::gpu:
        case Role::accelerator:
            return Tone::gpu;
        case Role::nic:
            return Tone::nic;
        case Role::drive:
            return Tone::drive;
        case Role::cxl_memory:
            return Tone::cxl;
        default:
            return Tone::bold;
    }
}

bool is_named_by_user(Object object) { return object.get(attr::alias) || object.get(attr::label); }

bool is_worth_a_line(Object function) {
    const auto useful = [](Object child) { return kinds::notable_devices.contains(child.kind()); };
    return role_of(function) != Role::other || is_named_by_user(function) || function.get(attr::cxl_type) ||
           std::ranges::any_of(function.children(), useful);
}

std::string link_fact(Object function) {
    const PcieLink link = link_of(function);
    const auto most = function.get(attr::max_link_width);
    return link.width.trained > 0U && link.width.trained < most ? fmt::format("{} of x{}", link.label(), *most)
                                                                : link.label();
}

/// Empty unless a device is near only a part of its NUMA node, which on AMD's processors is one L3 cache.
std::string nearest_cache(Object device) {
    const CpuSet& near = near_cpus(device);
    const auto node = home_node(device);
    if (!node || near.empty() || near.includes(node->cpus()) || !node->cpus().includes(near)) {
        return {};
    }
    for (auto level = find_cpu(device, near.first()); level; level = level->parent()) {
        if (level->kind() == Kind::cache && level->get(attr::level) >= 3U && level->cpus().includes(near) &&
            !level->cpus().includes(node->cpus())) {
            return "near " + level->selector();
        }
    }
    return near.includes(node->cpus() & machine_of(device).cpus()) ? "" : "near cpus " + near.to_string();
}

/// A GPU's memory, or the size of all the disks or CXL memory behind a function.
std::uint64_t capacity_of(Object function) {
    std::uint64_t bytes = 0;
    // Each runtime lists a GPU once, unless it is split into partitions.
    std::map<std::string_view, std::vector<std::uint64_t>> by_runtime;
    for (const Object device : function.children()) {
        if (const auto memory = device.get(attr::gpu_memory)) {
            by_runtime[device.get(attr::runtime).value_or("")].push_back(*memory);
        }
        bytes += device.kind() == Kind::block ? device.get(attr::size).value_or(0) : 0;
        bytes += device.get(attr::ram_size).value_or(0) + device.get(attr::pmem_size).value_or(0);
    }
    for (const auto& [runtime, sizes] : by_runtime) {
        bytes = std::max(bytes, sizes.size() == 1 ? sizes.front() : 0);
    }
    return function.get(attr::gpu_memory).value_or(bytes);
}

class DeviceOutline {
public:
    DeviceOutline(const Topology& topology, bool all_devices) : all_devices_(all_devices) {
        for (const Object link : topology.all(Kind::link)) {
            const auto from = follow(link, attr::from);
            if (const auto function = from ? enclosing(*from, Kind::pci) : std::nullopt) {
                ++peers_[function->index()][product_name(link)];
            }
        }
    }

    /// Adds the lines for what hangs below `parent`. Host bridges and ports give way to their contents.
    void collect(Object parent, std::vector<DeviceBranch>& lines) {
        for (const Object child : parent.children()) {
            if (kinds::pci_tree.contains(child.kind())) {
                add(child, lines);
            } else if (parent.kind() == Kind::machine && kinds::notable_devices.contains(child.kind()) &&
                       child.kind() != Kind::nvme) {
                // A remote controller's disks stand for it.
                lines.push_back({child, loose_device(child)});
            }
        }
    }

    [[nodiscard]] std::size_t hidden() const { return hidden_; }

private:
    void add(Object object, std::vector<DeviceBranch>& lines) {
        std::vector<DeviceBranch> below;
        collect(object, below);
        const bool is_way = object.kind() == Kind::host_bridge || is_bridge(object);
        const bool forks = is_switch(object) && !below.empty();
        if (!all_devices_ && !forks && !(is_way ? is_named_by_user(object) : is_worth_a_line(object))) {
            hidden_ += is_way ? 0 : 1;
            std::ranges::move(below, std::back_inserter(lines));
            return;
        }
        DeviceBranch line{below.empty() ? object : below.front().anchor, function_branch(object, forks)};
        for (DeviceBranch& child : below) {
            // Firmware may give devices on one switch different nodes.
            if (const auto node = home_node(child.anchor); node && node != home_node(line.anchor)) {
                child.branch.say("on " + node->selector());
            }
            line.branch.children.push_back(std::move(child.branch));
        }
        lines.push_back(std::move(line));
    }

    Branch function_branch(Object function, bool forks) {
        Branch branch = branch_for(function, tone_of(function));
        if (const auto role = role_selector(function)) {
            const std::size_t colon = role->find(':');
            branch.address = std::exchange(branch.label, role->substr(0, colon));
            branch.numbers.add(static_cast<std::uint32_t>(*parse_unsigned(role->substr(colon + 1))));
        }
        branch.foldable = is_virtual_function(function) || role_of(function) == Role::drive;
        if (std::string slot = is_endpoint(function) || function.get(attr::slot) ? slot_name(function) : "";
            !slot.empty() && !is_virtual_function(function)) {
            branch.slots.push_back(std::move(slot));
        }
        branch.names = os_names(function);
        branch.say(forks ? "PCIe switch" : product_name(function));
        if (const std::uint64_t bytes = capacity_of(function); bytes > 0) {
            branch.say(format_bytes(bytes));
        }
        if (const auto owner = function.get(attr::physical_function)) {
            branch.say(fmt::format("virtual function of {}", *owner));
        } else {
            branch.say(link_fact(function));
        }
        std::ranges::move(port_facts(function), std::back_inserter(branch.facts));
        for (const auto& [type, count] : peers_[function.index()]) {
            branch.say(fmt::format("{} to {}", type, count_of(count, "peer")));
        }
        if (is_endpoint(function) && !is_virtual_function(function)) {
            branch.say(nearest_cache(function));
        }
        for (const Object dax : children_of_kind(function, Kind::dax)) {
            branch.say(dax.get(attr::online) == false ? dax.selector() + " not online" : "");
        }
        return branch;
    }

    static Branch loose_device(Object device) {
        Branch branch = branch_for(device, Tone::bold);
        branch.foldable = device.kind() == Kind::block;
        branch.say(product_name(device));
        if (const auto size = device.get(attr::size)) {
            branch.say(format_bytes(*size));
        }
        branch.say(device.get(attr::online) == false ? "not online" : "");
        return branch;
    }

    bool all_devices_;
    std::size_t hidden_ = 0;
    /// For a function's index, how many peers it has over each sort of link.
    std::unordered_map<std::uint32_t, std::map<std::string, std::size_t>> peers_;
};

}  // namespace

DeviceBranches device_branches(const Topology& topology, bool all_devices) {
    DeviceOutline outline(topology, all_devices);
    DeviceBranches devices;
    outline.collect(topology.machine(), devices.shown);
    devices.hidden = outline.hidden();
    return devices;
}

}  // namespace topofile::outline
