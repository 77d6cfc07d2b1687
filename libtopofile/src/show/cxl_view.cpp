#include <algorithm>
#include <fmt/format.h>
#include <unordered_map>

#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/pci_words.hpp"
#include "model/pcie_link.hpp"
#include "model/selector.hpp"
#include "model/slots.hpp"
#include "model/sources.hpp"
#include "show/views.hpp"

namespace topofile::outline {
namespace {

/// For the index of a PCI function, the regions that it serves.
using RegionsServed = std::unordered_map<std::uint32_t, std::vector<std::string>>;

std::optional<Object> target_part(Object target, Kind kind) {
    const auto device = follow(target, attr::to);
    return device ? enclosing(*device, kind) : std::nullopt;
}

std::optional<std::string> address_of(std::optional<Object> function) {
    return function ? std::optional(function->get(attr::address)->to_string()) : std::nullopt;
}

/// `2 GiB ram`, `4 ways of 256 B`: the same for a window and a region.
void say_extent(Object range, Branch& branch) {
    const auto mode = range.get(attr::mode);
    if (const auto size = range.get(attr::size)) {
        branch.say(format_bytes(*size) +
                   (mode ? fmt::format(" {}", *mode == "mixed" ? "for ram or pmem" : *mode) : ""));
    }
    if (const auto ways = range.get(attr::ways)) {
        const auto granularity = range.get(attr::granularity);
        branch.say(count_of(*ways, "way") + (granularity && *ways > 1 ? " of " + format_bytes(*granularity) : ""));
    }
}

Branch memdev_branch(Object memdev) {
    Branch branch = branch_for(memdev, Tone::cxl);
    for (const auto& [size, mode] : {std::pair(attr::ram_size, "ram"), std::pair(attr::pmem_size, "pmem")}) {
        if (const auto bytes = memdev.get(size); bytes > 0U) {
            branch.say(fmt::format("{} {}", format_bytes(*bytes), mode));
        }
    }
    if (const auto firmware = memdev.get(attr::firmware)) {
        branch.say(fmt::format("firmware {}", *firmware));
    }
    if (const auto serial = memdev.get(attr::serial)) {
        branch.say(fmt::format("serial {}", *serial));
    }
    return branch;
}

/// A memory card for which the kernel made no memory device, as when no driver took it. Other tools may not list them.
bool lacks_memdev(Object function) {
    return role_of(function) == Role::cxl_memory && children_of_kind(function, Kind::cxl_memdev).empty() &&
           sees(function, Sight::cxl) && !is_unread(function, "cxl");
}

std::string place_in_fabric(Object object) {
    if (object.kind() == Kind::host_bridge || port_side(object) != PortSide::not_a_port) {
        return std::string(is_switch(object)            ? "switch"
                           : object.kind() == Kind::pci ? class_noun(object)
                                                        : noun_for(object.kind()));
    }
    const auto type = object.get(attr::cxl_type);
    return (type ? fmt::format("Type {}, ", *type) : "") + product_name(object);
}

/// The CXL objects below `parent`, with the bridges that lead to them.
std::vector<Branch> fabric_below(Object parent, const RegionsServed& served) {
    std::vector<Branch> lines;
    for (const Object child : parent.children()) {
        if (child.kind() == Kind::cxl_memdev) {
            lines.push_back(memdev_branch(child));
        }
        if (!kinds::pci_tree.contains(child.kind())) {
            continue;
        }
        std::vector<Branch> below = fabric_below(child, served);
        const bool is_device = child.get(attr::cxl_type) || role_of(child) == Role::cxl_memory;
        if (below.empty() && !is_device && !child.get(attr::cxl_role)) {
            continue;
        }
        Branch& branch = lines.emplace_back(branch_for(child, is_device ? Tone::cxl : Tone::bold));
        branch.say(place_in_fabric(child));
        if (const auto node = child.kind() == Kind::host_bridge ? home_node(child) : std::nullopt) {
            branch.say("near " + node->selector());
        }
        if (is_device || is_switch(child)) {
            branch.say(link_of(child).label());
        }
        if (const std::string slot = is_device ? slot_name(child) : ""; !slot.empty()) {
            branch.slots.push_back(slot);
        }
        branch.say(lacks_memdev(child) ? "no memdev" : "");
        if (const auto regions = served.find(child.index()); regions != served.end()) {
            branch.say(fmt::format("in {}", fmt::join(regions->second, " and ")));
        } else if (is_device) {
            branch.say(child.get(attr::driver) == "" ? "no driver" : "in no region");
        }
        branch.children = std::move(below);
    }
    return lines;
}

Branch dax_branch(Object dax) {
    Branch branch = branch_for(dax, Tone::memory);
    const auto size = dax.get(attr::size);
    branch.say("DAX device" + (size ? " of " + format_bytes(*size) : ""));
    branch.say(dax.get(attr::online) == false ? "not online" : "");
    if (const auto node = dax.get(attr::target_node)) {
        branch.say(fmt::format("{} numa:{}", dax.get(attr::online) == false ? "would become" : "becomes", *node));
    }
    return branch;
}

Branch region_with_targets(Object region) {
    Branch branch = region_branch(region);
    for (const Object target : children_of_kind(region, Kind::target)) {
        Branch line{.label = fmt::format("position {}", *target.get(attr::position))};
        for (const Kind kind : {Kind::cxl_memdev, Kind::pci}) {
            if (const auto part = target_part(target, kind)) {
                line.say(part->selector());
            }
        }
        branch.children.push_back(std::move(line));
    }
    std::ranges::transform(children_of_kind(region, Kind::dax), std::back_inserter(branch.children), dax_branch);
    return branch;
}

/// Each window with its regions, then the regions whose window is unknown.
std::vector<Branch> address_ranges(const Topology& topology) {
    std::vector<Branch> lines;
    std::unordered_map<std::uint32_t, std::size_t> line_of_window;
    for (const Object window : topology.all(Kind::cxl_window)) {
        line_of_window[window.index()] = lines.size();
        Branch& branch = lines.emplace_back(branch_for(window, Tone::bold));
        branch.say("window");
        say_extent(window, branch);
        if (const auto bridges = window.get(attr::routes_to)) {
            branch.say(fmt::format("to {}", *bridges));
        }
    }
    for (const Object region : topology.all(Kind::cxl_region)) {
        const auto window = follow(region, attr::window);
        const auto line = window ? line_of_window.find(window->index()) : line_of_window.end();
        (line == line_of_window.end() ? lines : lines[line->second].children).push_back(region_with_targets(region));
    }
    return lines;
}

void write_region(JsonWriter& json, Object region) {
    json.begin_object()
        .field("name", region.get(attr::name))
        .field("mode", region.get(attr::mode))
        .field("size_bytes", region.get(attr::size))
        .field("ways", region.get(attr::ways))
        .field("granularity", region.get(attr::granularity))
        .field("numa_node", region.get(attr::numa_node))
        .field("online", region.get(attr::online));
    json.key("targets").begin_array();
    for (const Object target : children_of_kind(region, Kind::target)) {
        const auto memdev = target_part(target, Kind::cxl_memdev);
        json.begin_object()
            .field("position", target.get(attr::position))
            .field("memdev", memdev ? memdev->get(attr::name) : std::nullopt)
            .field("pci", address_of(target_part(target, Kind::pci)))
            .end_object();
    }
    json.end_array().end_object();
}

}  // namespace

Branch region_branch(Object region) {
    Branch branch = branch_for(region, Tone::cxl);
    branch.foldable = false;
    branch.say("CXL region");
    say_extent(region, branch);
    if (const auto node = region.get(attr::numa_node); region.get(attr::online) == false) {
        branch.say("not online");
    } else if (node) {
        branch.say(fmt::format("online as numa:{}", *node));
    }
    return branch;
}

void print_cxl(const Topology& topology, Lines& lines) {
    RegionsServed served;
    for (const Object region : topology.all(Kind::cxl_region)) {
        for (const Object card : cards_of_region(region)) {
            served[card.index()].push_back(region.selector());
        }
    }
    const std::vector<Branch> fabric = fabric_below(topology.machine(), served);
    std::vector<Branch> ranges = address_ranges(topology);
    if (fabric.empty() && ranges.empty()) {
        lines.add(std::vector<Phrase>{{is_unread(topology.machine(), "cxl") ? "CXL was not read" : "no CXL devices"}});
        return;
    }
    // Firmware may have mapped a card itself, and then its memory is in no region.
    std::ranges::transform(children_of_kind(topology.machine(), Kind::dax), std::back_inserter(ranges), dax_branch);
    print(fabric, lines);
    lines.skip();
    print(ranges, lines);
}

std::string cxl_json(const Topology& topology) {
    JsonWriter json;
    json.begin_object().key("memdevs").begin_array();
    for (const Object memdev : topology.all(Kind::cxl_memdev)) {
        json.begin_object()
            .field("name", memdev.get(attr::name))
            .field("pci", address_of(enclosing(memdev, Kind::pci)))
            .field("ram_bytes", memdev.get(attr::ram_size))
            .field("pmem_bytes", memdev.get(attr::pmem_size))
            .field("serial", memdev.get(attr::serial))
            .field("firmware", memdev.get(attr::firmware))
            .end_object();
    }
    json.end_array().key("regions").begin_array();
    for (const Object region : topology.all(Kind::cxl_region)) {
        write_region(json, region);
    }
    json.end_array();
    std::vector<std::string> bare;
    for (const Object function : topology.all(Kind::pci)) {
        if (lacks_memdev(function)) {
            bare.push_back(*address_of(function));
        }
    }
    if (!bare.empty()) {
        json.array_field("cards_without_memdev", bare);
    }
    return json.end_object().finish();
}

}  // namespace topofile::outline
