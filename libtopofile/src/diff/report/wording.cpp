#include "diff/report/wording.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <vector>

#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/slots.hpp"
#include "model/values.hpp"

namespace topofile::diffing {

std::string list_of(std::span<const std::string> items, std::size_t most) {
    const auto shown = items.first(std::min(items.size(), most));
    std::string text = fmt::to_string(fmt::join(shown, ", "));
    return shown.size() == items.size() ? text : fmt::format("{} and {} more", text, items.size() - shown.size());
}

std::string mention(Object object) {
    std::vector<std::string> names;
    if (object.kind() == Kind::pci) {
        names.push_back(role_selector(object).value_or(product_name(object)));
        if (const auto known_as = os_names(object); !known_as.empty() && role_of(object) != Role::gpu) {
            names.push_back(known_as.front());
        }
    } else if (const std::string slot = object.kind() == Kind::dimm ? slot_name(object) : ""; !slot.empty()) {
        return "the module in slot " + slot;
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
