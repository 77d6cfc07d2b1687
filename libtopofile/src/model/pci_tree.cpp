#include "model/pci_tree.hpp"

#include <algorithm>

#include "model/selector.hpp"
#include "model/sources.hpp"
#include "model/store.hpp"

namespace topofile {
namespace {

/// As in NCCL, the subsystem ids tell the levels of one chip from a cascade of chips. Without them, it is one chip.
bool is_broadcom_level(Object bridge, std::uint64_t level) {
    constexpr std::uint64_t broadcom = 0x1000;
    constexpr std::uint64_t gen4 = 0xc010;
    constexpr std::uint64_t gen5 = 0xc030;
    const auto device = bridge.get(attr::pci_device);
    if (!is_switch(bridge) || bridge.get(attr::pci_vendor) != broadcom || (device != gen4 && device != gen5)) {
        return false;
    }
    const std::uint64_t subvendor = bridge.get(attr::pci_subvendor).value_or(0);
    const std::uint64_t mode = bridge.get(attr::pci_subdevice).value_or(0) >> 12;
    return subvendor == 0 || (subvendor == broadcom && mode == (device == gen4 ? 0xa : level));
}

}  // namespace

PortSide port_side(Object object) { return static_cast<PortSide>(detail::Internals::node(object).port_side); }

PortSide infer_port_side(Object function) {
    if (const auto type = function.get(attr::port_type)) {
        if (type == "downstream_port" || type == "pci_to_pcie") {
            return PortSide::downstream;
        }
        return type == "root_port"       ? PortSide::root
               : type == "upstream_port" ? PortSide::upstream
                                         : PortSide::not_a_port;
    }
    if (!is_bridge(function)) {
        return PortSide::not_a_port;
    }
    if (function.parent()->kind() == Kind::pci) {
        return is_switch(*function.parent()) ? PortSide::downstream : PortSide::upstream;
    }
    // A link leads only to device 0. So this is a switch, to which a guest was given no root port.
    const auto is_further_port = [](Object child) { return is_bridge(child) && child.get(attr::address)->device != 0; };
    return std::ranges::any_of(function.children(), is_further_port) ? PortSide::upstream : PortSide::root;
}

bool faces_down(Object object) {
    return port_side(object) == PortSide::root || port_side(object) == PortSide::downstream;
}

std::optional<Object> outer_level_of(Object inner) {
    if (!is_broadcom_level(inner, 1)) {
        return std::nullopt;
    }
    const Object outer = faces_down(*inner.parent()) ? *inner.parent()->parent() : *inner.parent();
    const bool one_chip = is_broadcom_level(outer, 0) && outer.get(attr::pci_device) == inner.get(attr::pci_device);
    return one_chip && !outer_level_of(outer) ? std::optional(outer) : std::nullopt;
}

std::optional<bool> redirects_peer_traffic(Object port) {
    constexpr std::uint64_t request_redirect = 0x04;
    constexpr std::uint64_t completion_redirect = 0x08;
    constexpr std::uint64_t egress_control = 0x20;
    const auto control = port.get(attr::acs_control);
    return control ? std::optional((*control & (request_redirect | completion_redirect | egress_control)) != 0)
                   : std::nullopt;
}

std::optional<bool> is_redirected(Object function) {
    if (function.kind() != Kind::pci) {
        return std::nullopt;
    }
    std::vector<Object> ports = faces_down(function) ? std::vector{function} : bridges_above(function);
    if (ports.size() > 1) {
        std::erase_if(ports, [](Object port) { return port_side(port) != PortSide::downstream; });
    }
    const auto shows_acs = [](Object each) { return sees(each, Sight::acs) && !lacks_topic(each, "pci_config"); };
    bool known = !ports.empty() || (shows_acs(function) && !is_adrift(function));
    for (const Object port : ports) {
        const auto redirects = redirects_peer_traffic(port);
        if (redirects == true) {
            return true;
        }
        known = known && (redirects || shows_acs(port));
    }
    return known ? std::optional(false) : std::nullopt;
}

bool is_adrift(Object function) {
    const auto holder = function.kind() == Kind::pci ? function.parent() : std::nullopt;
    return holder && holder->kind() == Kind::host_bridge && is_invented(*holder) && is_unread(function, "pci_tree");
}

std::vector<Object> bridges_above(Object function) {
    std::vector<Object> bridges;
    for (Object above = *function.parent(); above.kind() == Kind::pci; above = *above.parent()) {
        bridges.push_back(above);
    }
    return bridges;
}

std::int64_t address_number(Object object) {
    if (const auto address = object.get(attr::address)) {
        return std::int64_t{address->domain} << 16 | address->bus << 8 | address->device << 3 | address->function;
    }
    return static_cast<std::int64_t>(*object.get(attr::domain) << 16 | *object.get(attr::bus) << 8);
}

PciAddress card_of(Object function) {
    PciAddress address = *function.get(attr::address);
    address.function = 0;
    return address;
}

std::vector<Object> endpoints_in(Object object) {
    const auto counts = [](Object each) { return is_endpoint(each) && !is_virtual_function(each); };
    std::vector<Object> endpoints;
    if (counts(object)) {
        endpoints.push_back(object);
    }
    std::ranges::copy_if(object.descendants(), std::back_inserter(endpoints), counts);
    return endpoints;
}

std::vector<Object> cards_among(std::span<const Object> functions) {
    std::vector<Object> cards;
    for (const Object function : functions) {
        if (cards.empty() || card_of(cards.back()) != card_of(function)) {
            cards.push_back(function);
        } else if (role_of(cards.back()) == Role::other && role_of(function) != Role::other) {
            cards.back() = function;
        }
    }
    return cards;
}

std::optional<Object> node_of_region(Object region) {
    const auto id = region.get(attr::numa_node);
    const auto node = id ? find_numa(region, *id) : std::nullopt;
    return node && node->cpus().empty() ? node : std::nullopt;
}

std::vector<Object> cards_of_region(Object region) {
    std::vector<Object> cards;
    for (const Object target : children_of_kind(region, Kind::target)) {
        if (const auto device = follow(target, attr::to)) {
            cards.push_back(function_of(*device));
        }
    }
    return cards;
}

bool is_within(Object inner, Object outer) {
    return inner.index() >= outer.index() && inner.index() <= outer.index() + outer.descendants().size();
}

std::span<const Object> those_below(std::span<const Object> objects, Object outer) {
    const auto after = [&](std::size_t index) { return std::ranges::upper_bound(objects, index, {}, &Object::index); };
    return {after(outer.index()), after(outer.index() + outer.descendants().size())};
}

Object common_ancestor(Object first, Object second) {
    while (!is_within(second, first)) {
        first = *first.parent();
    }
    return first;
}

}  // namespace topofile
