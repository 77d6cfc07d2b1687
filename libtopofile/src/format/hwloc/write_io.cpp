// Host bridges, PCI functions and OS devices.
#include <algorithm>
#include <fmt/format.h>

#include "base/text.hpp"
#include "format/hwloc/vocabulary.hpp"
#include "format/hwloc/writing.hpp"
#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "model/gpu_products.hpp"
#include "model/pcie_link.hpp"

namespace topofile::hwloc {
namespace {

constexpr std::uint64_t pci_bridge_class = 0x0604;

/// The reader takes these from the level that the object hangs on.
void take_locality(Facts& facts, const Level& level) {
    const Object object = facts.object();
    const auto node = object.get(attr::numa_node) ? home_node(object) : std::nullopt;
    if (level.kind == Kind::machine) {
        return;
    }
    if (!object.get(attr::numa_node)) {
        facts.take_if_equal(attr::local_cpus, level.cpus);
    } else if (node && node->cpus() == level.cpus && !object.get(attr::local_cpus)) {
        facts.take(attr::numa_node);
    }
}

/// From `first` to the highest bus below the bridge.
void write_bus_range(Writing& writing, Facts& bridge, std::uint64_t domain, std::uint64_t first) {
    std::uint64_t last = first;
    if (const auto stated = bridge.take(attr::subordinate_bus)) {
        last = *stated;
    } else {
        for (const Object below : bridge.object().descendants()) {
            if (const auto address = below.get(attr::address); address && address->domain == domain) {
                last = std::max({last, std::uint64_t{address->bus}, below.get(attr::subordinate_bus).value_or(0)});
            }
        }
    }
    writing.out.attribute("bridge_pci", fmt::format("{:04x}:[{:02x}-{:02x}]", domain, first, last));
}

void write_ids(Writing& writing, Facts& function) {
    const auto id = [&](Key<std::uint64_t> key) { return function.take(key).value_or(0); };
    const std::uint64_t revision = function.object().get(attr::pci_revision).value_or(unread_revision);
    if (revision != unread_revision) {
        function.take(attr::pci_revision);
    }
    std::string text =
        fmt::format("{:04x} [{:04x}:{:04x}] [{:04x}:{:04x}] {:02x}", id(attr::pci_class), id(attr::pci_vendor),
                    id(attr::pci_device), id(attr::pci_subvendor), id(attr::pci_subdevice), revision);
    // hwloc 2 ignores this field, and 3 does without it.
    if (const auto interface = function.take(attr::pci_interface)) {
        text += fmt::format(" {:02x}", *interface);
    }
    writing.out.attribute("pci_type", text);
}

void add_port_infos(Writing& writing, Object rdma, InfoList& infos) {
    for (const Object port : children_of_kind(rdma, Kind::port)) {
        Facts facts(port);
        const std::uint64_t id = *facts.take(attr::id);
        if (const auto state = std::ranges::find(port_states, port.get(attr::state)); state != port_states.end()) {
            infos.push_back(
                {.name = fmt::format("Port{}State", id), .value = fmt::to_string(state - port_states.begin())});
            facts.take(attr::state);
        }
        if (const auto lid = facts.take(attr::fabric_address)) {
            infos.push_back({.name = fmt::format("Port{}LID", id), .value = std::string(*lid)});
        }
        add_part(writing, facts, fmt::format("port{}", id), infos);
    }
}

std::string_view usual_subtype(Object device, const DeviceSpec& spec) {
    if (device.kind() == Kind::net && device.parent()->kind() == Kind::pci &&
        !children_of_kind(*device.parent(), Kind::cxi).empty()) {
        return "Slingshot";
    }
    return device.kind() == Kind::dax ? dax_type_of(device) : spec.subtype;
}

/// The card's device that hwloc nests a stack in: `ze0` for `ze0.1`.
std::optional<Object> holder_of_stack(Object device) {
    if (!is_stack(device) || device.parent()->kind() != Kind::pci) {
        return std::nullopt;
    }
    const std::string_view card = split(*device.get(attr::name), '.').front();
    const auto siblings = device.parent()->children();
    const auto found = std::ranges::find_if(siblings, [&](Object sibling) {
        return sibling.get(attr::runtime) == device.get(attr::runtime) && sibling.get(attr::name) == card;
    });
    return found != siblings.end() ? std::optional(*found) : std::nullopt;
}

void write_os_device(Writing& writing, Facts facts, const DeviceSpec& spec) {
    constexpr std::uint64_t storage_bit = 1;
    const Object device = facts.object();
    const bool is_dax = device.kind() == Kind::dax;
    const bool stores = is_dax ? dax_type_of(device) == "NVM" : device.get(attr::pmem_size).value_or(0) > 0;
    open_object(writing, "OSDev", device);
    write_names(writing, facts, usual_subtype(device, spec));
    writing.out.attribute("osdev_type",
                          writing.version >= 3 ? spec.type.mask | (stores ? storage_bit : 0) : spec.type.number);
    facts.take_if_equal(attr::runtime, spec.runtime);
    InfoList infos;
    if (is_dax) {
        facts.take_if_equal(attr::online, false);
        add_dax_infos(writing, facts, infos);
    }
    add_port_infos(writing, device, infos);
    write_notes(writing, facts, std::move(infos));
    for (const Object sibling :
         device.kind() == Kind::compute ? device.parent()->children() : std::span<const Object>()) {
        if (holder_of_stack(sibling) == device) {
            write_os_device(writing, Facts(sibling), spec);
        }
    }
    close_object(writing, device);
}

const DeviceSpec* spec_of_device(Object object) {
    return device_spec(object.kind(), object.get(attr::runtime).value_or(""));
}

void write_function(Writing& writing, Object function, std::uint64_t depth);

void write_below(Writing& writing, Object parent, std::uint64_t depth) {
    for (const Object child : parent.children()) {
        const DeviceSpec* const spec = spec_of_device(child);
        if (child.kind() == Kind::pci) {
            write_function(writing, child, depth + 1);
        } else if (spec && parent.kind() == Kind::pci && !node_made_of(child) && !holder_of_stack(child)) {
            write_os_device(writing, Facts(child), *spec);
        }
    }
    close_object(writing, parent);
}

void write_function(Writing& writing, Object function, std::uint64_t depth) {
    Markup& out = writing.out;
    Facts facts(function);
    const PciAddress address = *facts.take(attr::address);
    const std::vector<Object> below = children_of_kind(function, Kind::pci);
    const bool is_bridge =
        !below.empty() || (function.get(attr::pci_class) == pci_bridge_class && function.get(attr::secondary_bus));
    open_object(writing, is_bridge ? "Bridge" : "PCIDev", function);
    write_names(writing, facts);
    if (is_bridge) {
        const auto secondary = facts.take(attr::secondary_bus);
        out.attribute("bridge_type", "1-1");
        out.attribute("depth", depth);
        write_bus_range(writing, facts, address.domain, secondary ? *secondary : below.front().get(attr::address)->bus);
    }
    out.attribute("pci_busid", address.to_string());
    write_ids(writing, facts);
    facts.take(attr::link_bandwidth);
    out.attribute("pci_link_speed", fmt::format("{:.6f}", bytes_per_s_at(function).value_or(0) / 1e9));
    write_notes(writing, facts);
    write_below(writing, function, depth);
}

}  // namespace

void write_device(Writing& writing, Object device, const Level& level) {
    Facts facts(device);
    take_locality(facts, level);
    if (device.kind() != Kind::host_bridge) {
        write_os_device(writing, facts, *spec_of_device(device));
        return;
    }
    if (device.parent()->kind() == Kind::pci) {
        writing.lost.insert("the place of a VMD domain below its controller");
    }
    if (writing.version < 3 && device.get(attr::domain) > UINT16_MAX) {
        writing.lost.insert("PCI domains above ffff, for the default builds of hwloc 2");
    }
    open_object(writing, "Bridge", device);
    write_names(writing, facts);
    writing.out.attribute("bridge_type", "0-1");
    writing.out.attribute("depth", 0U);
    write_bus_range(writing, facts, *facts.take(attr::domain), *facts.take(attr::bus));
    write_notes(writing, facts);
    write_below(writing, device, 0);
}

}  // namespace topofile::hwloc
