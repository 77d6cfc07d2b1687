#include "diff/report/wording.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <vector>

#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/slots.hpp"
#include "model/values.hpp"

namespace topofile::diffing {

std::string mention(Object object) {
    std::vector<std::string> names;
    if (object.kind() == Kind::pci) {
        names.push_back(role_selector(object).value_or(product_name(object)));
        if (const auto known_as = os_names(object); !known_as.empty() && role_of(object) != Role::gpu) {
            names.push_back(known_as.front());
        }
        if (std::string slot = slot_words(object); !slot.empty()) {
            names.push_back(std::move(slot));
        }
    } else if (const std::string slot = object.kind() == Kind::dimm ? slot_words(object) : ""; !slot.empty()) {
        return "the module in " + slot;
    }
    return names.empty() ? object.selector() : fmt::format("{} ({})", object.selector(), fmt::join(names, ", "));
}

std::string transition(const AttributeSpec& spec, const Value& before, const Value& after) {
    std::string name(spec.name);
    std::ranges::replace(name, '_', ' ');
    std::string from = display_value(spec, before);
    std::string to = display_value(spec, after);
    if (from == to) {
        from = format_value(spec, before);
        to = fmt::format("{} {}", format_value(spec, after), spec.unit);
    }
    return fmt::format("{} {} -> {}", name, from.empty() ? "none" : from, to.empty() ? "none" : to);
}

}  // namespace topofile::diffing
