#pragma once
#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "base/lists.hpp"

/// What the lists of a fleet's changes and of its findings have in common.
namespace topofile::fleet {

/// `mlx5_0 (slot 2) and 7 more: firmware 28.36 -> 28.39`
[[nodiscard]] inline std::string headline_of(std::string_view part, std::size_t others, std::string_view brief) {
    return others == 0 ? fmt::format("{}: {}", part, brief) : fmt::format("{} and {} more: {}", part, others, brief);
}

/// Errors first. Hosts that differ in much come last, so that they push no fault off the screen.
template <class Line, class Fault>
void put_in_order(std::vector<Line>& lines, Fault Line::*fault) {
    std::map<std::vector<std::string>, std::size_t> counts;
    for (Line& line : lines) {
        std::ranges::sort(line.hosts);
        line.hosts.erase(std::unique(line.hosts.begin(), line.hosts.end()), line.hosts.end());
        ++counts[line.hosts];
        if (line.hosts.size() > 1) {
            (line.*fault).location.serial.clear();
        }
    }
    constexpr std::size_t few = 4;
    auto ranked = mapped(lines, [&](Line& line) {
        return std::tuple(-static_cast<int>((line.*fault).severity), std::max(counts[line.hosts], few),
                          -std::ssize(line.hosts), std::string_view(line.hosts.front()), &line);
    });
    std::ranges::sort(ranked);
    lines = mapped(ranked, [](const auto& rank) { return std::move(*std::get<Line*>(rank)); });
}

}  // namespace topofile::fleet
