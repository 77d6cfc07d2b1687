#include <algorithm>
#include <fmt/format.h>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "check/rules.hpp"
#include "model/judges.hpp"

namespace topofile::health {
namespace {

/// `64 GiB, 2 ranks, 4800 MT/s`, of what `module` has and `other` has not.
std::string traits_apart(Object module, Object other) {
    std::vector<std::string> traits;
    if (differ_in(AttributeId::size, module, other)) {
        traits.push_back(format_bytes(*module.get(attr::size)));
    }
    if (differ_in(AttributeId::ranks, module, other)) {
        traits.push_back(count_of(*module.get(attr::ranks), "rank"));
    }
    if (differ_in(AttributeId::configured_speed, module, other)) {
        traits.push_back(fmt::format("{} MT/s", *module.get(attr::configured_speed)));
    }
    return fmt::to_string(fmt::join(traits, ", "));
}

/// Each against the commonest, of which faults take away.
void compare_modules(Inspection& inspection, std::span<const Object> modules) {
    const auto build_of = [](Object module) {
        return std::array{module.get(attr::size), module.get(attr::configured_speed), module.get(attr::ranks),
                          module.get(attr::rated_speed)};
    };
    std::map<decltype(build_of(modules.front())), std::vector<Object>> builds;
    for (const Object module : modules) {
        builds[build_of(module)].push_back(module);
    }
    const auto& usual = std::max_element(builds.rbegin(), builds.rend(), [](const auto& one, const auto& other) {
                            return one.second.size() < other.second.size();
                        })->second;
    for (const Object module : modules) {
        if (const std::string own = traits_apart(module, usual.front()); !own.empty()) {
            const std::string others = traits_apart(usual.front(), module);
            inspection.report(module, {.brief = own,
                                       .detail = fmt::format(", but {} in {}", others, count_of(usual.size(), "other")),
                                       .others = others});
        } else if (module.get(attr::configured_speed) &&
                   module.get(attr::rated_speed) == module.get(attr::configured_speed) &&
                   module.get(attr::rated_speed) < usual.front().get(attr::rated_speed)) {
            // All channels run at the pace of the slowest module.
            const std::string others = std::to_string(*usual.front().get(attr::rated_speed));
            inspection.report(module, {.brief = fmt::format("rated for {} MT/s", *module.get(attr::rated_speed)),
                                       .detail = fmt::format(", and may hold back {} rated for {}",
                                                             count_of(usual.size(), "other"), others),
                                       .others = others});
        }
    }
}

}  // namespace

void unlike_modules(Inspection& inspection) {
    // Persistent memory and HBM have sizes and speeds of their own.
    std::map<std::pair<std::string_view, std::string_view>, std::vector<Object>> sorts;
    for (const Object module : inspection.topology.all(Kind::dimm)) {
        // A hypervisor cuts a guest's memory into pieces, which have no speed.
        if (module.get(attr::technology) || module.get(attr::rated_speed)) {
            sorts[{module.get(attr::technology).value_or(""), module.get(attr::form_factor).value_or("")}].push_back(
                module);
        }
    }
    if (sorts.empty()) {
        inspection.lacks("memory modules", "dimm");
    }
    for (const auto& [sort, modules] : sorts) {
        compare_modules(inspection, modules);
    }
}

}  // namespace topofile::health
