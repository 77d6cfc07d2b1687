#include "diff/facts.hpp"

#include "model/devices.hpp"
#include "model/judges.hpp"
#include "model/selector.hpp"

namespace topofile::diffing {

bool differ_in(AttributeId attribute, Object before, Object after) {
    const Value* from = value_of(before, attribute);
    const Value* to = value_of(after, attribute);
    return from != nullptr && to != nullptr && *from != *to;
}

bool is_replaced(Object before, Object after) {
    if (before.kind() == Kind::package) {
        return differ_in(AttributeId::model, before, after) && judge_model(before, after) == Weight::error;
    }
    return differ_in(AttributeId::pci_vendor, before, after) || differ_in(AttributeId::pci_device, before, after);
}

std::vector<Object> targets_of(Object region) {
    std::vector<Object> cards;
    for (const Object target : children_of_kind(region, Kind::target)) {
        if (const auto device = follow(target, attr::to)) {
            cards.push_back(enclosing(*device, Kind::pci).value_or(*device));
        }
    }
    return cards;
}

}  // namespace topofile::diffing
