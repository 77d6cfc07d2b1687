#include "diff/pci_tree.hpp"

#include <algorithm>

#include "model/affinity.hpp"
#include "model/devices.hpp"

namespace topofile::diffing {

bool is_bridge(Object object) {
    constexpr std::uint64_t bridge_class = 0x0604;
    const auto is_function = [](Object child) { return child.kind() == Kind::pci; };
    return object.kind() == Kind::pci &&
           (object.get(attr::pci_class) == bridge_class || std::ranges::any_of(object.children(), is_function));
}

bool is_endpoint(Object object) { return object.kind() == Kind::pci && !is_bridge(object); }

bool is_dead(Object function) {
    return function.get(attr::link_width) == 0U && !function.get(attr::max_link_width) &&
           machine_of(function).get(attr::source) == "sysfs";
}

std::int64_t address_number(Object object) {
    if (const auto address = object.get(attr::address)) {
        return std::int64_t{address->domain} << 16 | address->bus << 8 | address->device << 3 | address->function;
    }
    return static_cast<std::int64_t>(*object.get(attr::domain) << 16 | *object.get(attr::bus) << 8);
}

Trait card_of(Object function) { return trait_of(function.parent()->index(), address_number(function) >> 3); }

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

Object common_ancestor(Object first, Object second) {
    while (second.index() < first.index() || second.index() > first.index() + first.descendants().size()) {
        first = *first.parent();
    }
    return first;
}

}  // namespace topofile::diffing
