#pragma once
#include <fmt/format.h>
#include <string>
#include <string_view>
#include <vector>

#include "format/format_support.hpp"
#include "model/values.hpp"

namespace topofile::test {

/// Each object of a kind as `attribute=value` pairs, limited to `names` if there are any.
inline std::vector<std::string> listed(const Topology& topology, Kind kind,
                                       const std::vector<std::string_view>& names = {}) {
    std::vector<std::string> lines;
    for (const Object object : topology.all(kind)) {
        std::vector<std::string> pairs;
        for (const Slot& slot : slots_of(object)) {
            const AttributeSpec& spec = spec_of(slot.id);
            if (names.empty() || std::ranges::find(names, spec.name) != names.end()) {
                pairs.push_back(fmt::format("{}={}", spec.name, format_value(spec, slot.value)));
            }
        }
        lines.push_back(fmt::to_string(fmt::join(pairs, " ")));
    }
    return lines;
}

}  // namespace topofile::test
