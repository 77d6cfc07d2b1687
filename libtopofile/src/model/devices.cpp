#include "model/devices.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/units.hpp"
#include "model/store.hpp"

namespace topofile {
namespace {

constexpr std::uint64_t amd = 0x1002;
constexpr std::uint64_t nvidia = 0x10de;

/// Vendors whose only displays are those of management controllers and emulators.
constexpr std::array<std::uint64_t, 14> console_vendors{
    0x1013,  // Cirrus Logic
    0x102b,  // Matrox
    0x1234,  // QEMU
    0x126f,  // Silicon Motion
    0x1414,  // Microsoft
    0x15ad,  // VMware
    0x18ca,  // XGI
    0x19e5,  // Huawei
    0x1a03,  // ASPEED
    0x1ab8,  // Parallels
    0x1af4,  // virtio
    0x1b36,  // Red Hat
    0x1d0f,  // Amazon
    0x80ee,  // VirtualBox
};

bool is_console(Object display) {
    const std::uint64_t vendor = display.get(attr::pci_vendor).value_or(0);
    const std::uint64_t device = display.get(attr::pci_device).value_or(0);
    // ATI's ES1000, Rage XL and Radeon 7000 served as the consoles of older servers.
    const bool old_ati = vendor == amd && (device == 0x515e || device == 0x4752 || device == 0x5159);
    return old_ati || std::ranges::binary_search(console_vendors, vendor);
}

bool has_child(Object object, KindSet kinds) {
    return std::ranges::any_of(object.children(), [kinds](Object child) { return kinds.contains(child.kind()); });
}

/// For a function whose class is unknown, or says little.
Role role_by_children(Object function) {
    if (has_child(function, {Kind::pci})) {
        return Role::bridge;
    }
    if (has_child(function, {Kind::cxl_memdev})) {
        return Role::cxl_memory;
    }
    if (has_child(function, {Kind::accel})) {
        return Role::accelerator;
    }
    if (function.get(attr::pci_class)) {
        return Role::other;
    }
    if (has_child(function, {Kind::net, Kind::rdma, Kind::cxi})) {
        return Role::nic;
    }
    return has_child(function, {Kind::compute}) ? Role::gpu : Role::other;
}

}  // namespace

Role role_of(Object object) {
    if (object.kind() != Kind::pci) {
        return Role::other;
    }
    if (object.get(attr::subtype) == "NVSwitch") {
        return Role::gpu_switch;
    }
    const std::uint64_t code = object.get(attr::pci_class).value_or(0);
    const auto vendor = object.get(attr::pci_vendor);
    switch (code) {
        case 0x0502:
            return Role::cxl_memory;
        case 0x0604:
        case 0x0609:
            return Role::bridge;
        case 0x0680:
            // NVSwitches have this class, and so do NVIDIA's old chipsets, whose device ids are lower.
            return vendor == nvidia && object.get(attr::pci_device).value_or(UINT16_MAX) >= 0x1ac0 ? Role::gpu_switch
                                                                                                   : Role::other;
        case 0x0c06:
            return Role::nic;
        case 0x0b40:
            return Role::accelerator;
        default:
            break;
    }
    switch (code >> 8) {
        case 0x01:
            // Intel's VMD calls itself a RAID controller, but is the way to other drives.
            return has_child(object, {Kind::host_bridge}) ? Role::other : Role::drive;
        case 0x02:
            return Role::nic;
        case 0x03:
            return is_console(object) ? Role::other : Role::gpu;
        case 0x12:
            // AMD's Instinct GPUs have no display class, and RCCL's files may give no vendor.
            return vendor == amd || (!vendor && has_child(object, {Kind::compute})) ? Role::gpu : Role::accelerator;
        default:
            return role_by_children(object);
    }
}

bool is_virtual_function(Object function) { return function.get(attr::physical_function).has_value(); }

std::optional<std::string> role_selector(Object function) {
    if (function.kind() != Kind::pci) {
        return std::nullopt;
    }
    const detail::Store& store = detail::Internals::store(function);
    const auto address = [](Object object) { return *object.get(attr::address); };
    for (const auto& [word, list] : {std::pair("gpu", &store.gpus), {"nic", &store.nics}, {"drive", &store.drives}}) {
        const auto same_address = std::ranges::equal_range(*list, address(function), {}, address);
        if (const auto found = std::ranges::find(same_address, function); found != same_address.end()) {
            return fmt::format("{}:{}", word, found - list->begin());
        }
    }
    return std::nullopt;
}

std::optional<Object> enclosing(Object object, Kind kind) {
    std::optional<Object> current = object;
    while (current && current->kind() != kind) {
        current = current->parent();
    }
    return current;
}

std::vector<Object> children_of_kind(Object object, Kind kind) {
    std::vector<Object> found;
    std::ranges::copy_if(object.children(), std::back_inserter(found),
                         [kind](Object child) { return child.kind() == kind; });
    return found;
}

PortSide port_side(Object function) {
    if (const auto type = function.get(attr::port_type)) {
        if (type == "root_port") {
            return PortSide::root;
        }
        if (type == "downstream_port" || type == "pci_to_pcie") {
            return PortSide::downstream;
        }
        return type == "upstream_port" ? PortSide::upstream : PortSide::not_a_port;
    }
    if (role_of(function) != Role::bridge) {
        return PortSide::not_a_port;
    }
    if (function.parent()->kind() != Kind::pci) {
        return PortSide::root;
    }
    return port_side(*function.parent()) == PortSide::upstream ? PortSide::downstream : PortSide::upstream;
}

std::optional<double> link_bytes_per_s(Object function) {
    const auto speed = function.get(attr::link_speed);
    const auto width = function.get(attr::link_width);
    if (speed && width) {
        return pcie_bytes_per_s(*speed, *width);
    }
    const auto gigabytes = function.get(attr::link_bandwidth);
    return gigabytes ? std::optional(*gigabytes * 1e9) : std::nullopt;
}

std::string link_label(Object function) {
    const auto speed = function.get(attr::link_speed);
    const auto width = function.get(attr::link_width);
    if (width == 0U) {
        return "no link";
    }
    if (const auto bytes = link_bytes_per_s(function); bytes && !(speed && width)) {
        return format_bandwidth(*bytes);
    }
    std::string label;
    if (speed) {
        const auto generation = pcie_generation(*speed);
        label = generation ? fmt::format("Gen{}", *generation) : format_rounded(*speed) + " GT/s";
    }
    return width ? fmt::format("{}{}x{}", label, speed ? " " : "", *width) : label;
}

std::optional<bool> redirects_peer_traffic(Object port) {
    constexpr std::uint64_t request_redirect = 0x04;
    constexpr std::uint64_t completion_redirect = 0x08;
    constexpr std::uint64_t egress_control = 0x20;
    const auto control = port.get(attr::acs_control);
    return control ? std::optional((*control & (request_redirect | completion_redirect | egress_control)) != 0)
                   : std::nullopt;
}

bool is_unread(Object object, std::string_view topic) {
    const detail::Store& store = detail::Internals::store(object);
    for (const Object owner : {object, store.objects.front()}) {
        // Siblings are sorted, and notes come before all hardware.
        for (const Object child : owner.children()) {
            if (child.kind() == Kind::unread && child.get(attr::topic) == topic) {
                return true;
            }
            if (kinds::hardware.contains(child.kind())) {
                break;
            }
        }
    }
    return false;
}

}  // namespace topofile
