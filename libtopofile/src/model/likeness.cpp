#include "model/likeness.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/hash.hpp"
#include "model/attributes.hpp"
#include "model/nesting.hpp"
#include "model/twins.hpp"

namespace topofile {
namespace {

/// One memory module of 24 is more than this.
constexpr double memory_noise = 0.03;
constexpr double clock_noise = 0.02;

bool is_within_noise(Object one, Object other, Key<std::uint64_t> key, double noise) {
    const std::uint64_t first = one.get(key).value_or(0);
    const std::uint64_t second = other.get(key).value_or(0);
    return one.get(key).has_value() == other.get(key).has_value() &&
           static_cast<double>(std::min(first, second)) >= static_cast<double>(std::max(first, second)) * (1 - noise);
}

bool are_like_nodes(Object one, Object other) { return is_within_noise(one, other, attr::memory, memory_noise); }

bool are_like_kinds(Object one, Object other) {
    return one.get(attr::max_frequency) && one.get(attr::core_type) == other.get(attr::core_type) &&
           is_within_noise(one, other, attr::max_frequency, clock_noise) &&
           is_within_noise(one, other, attr::capacity, clock_noise);
}

/// Each is held against the largest of its run, so small steps do not add up.
void find_leaders(std::span<const Object> all, Key<std::uint64_t> key, bool (*are_like)(Object, Object),
                  std::unordered_map<std::uint32_t, std::uint32_t>& leaders) {
    std::vector<Object> objects(all.begin(), all.end());
    std::ranges::stable_sort(objects, std::greater(), [&](Object object) { return object.get(key); });
    std::optional<Object> leader;
    for (const Object object : objects) {
        if (!leader || !are_like(*leader, object)) {
            leader = object;
        }
        leaders[object.index()] = leader->index();
    }
}

void widen(std::optional<Extremes>& extremes, std::optional<std::uint64_t> value) {
    if (value) {
        const Extremes known = extremes.value_or(Extremes{*value, *value});
        extremes = {std::min(known.least, *value), std::max(known.most, *value)};
    }
}

}  // namespace

Likeness::Likeness(const Topology& topology) {
    find_leaders(topology.all(Kind::numa), attr::memory, are_like_nodes, leaders_);
    find_leaders(topology.all(Kind::cpu_kind), attr::max_frequency, are_like_kinds, leaders_);
}

std::uint64_t Likeness::of(Object object) const {
    const bool runs_code = object.kind() == Kind::core || object.kind() == Kind::cpu;
    const auto measured = object.kind() == Kind::numa ? object : runs_code ? kind_of_core(object) : std::nullopt;
    const auto leader = measured ? leaders_.find(measured->index()) : leaders_.end();
    return mix(makeup_of(object), leader != leaders_.end() ? leader->second : 0);
}

std::optional<Extremes> memory_extremes(std::span<const Object> nodes) {
    std::optional<Extremes> extremes;
    for (const Object node : nodes) {
        widen(extremes, node.get(attr::memory));
    }
    return extremes;
}

std::optional<Extremes> clock_extremes(std::span<const Object> cores) {
    std::optional<Extremes> extremes;
    for (const Object core : cores) {
        const auto kind = kind_of_core(core);
        widen(extremes, kind ? kind->get(attr::max_frequency) : std::nullopt);
    }
    return extremes;
}

std::string from_to(const std::string& least, const std::string& most) {
    const std::size_t unit = least.find(' ');
    return least == most
               ? most
               : fmt::format("{}-{}", most.ends_with(least.substr(unit)) ? least.substr(0, unit) : least, most);
}

}  // namespace topofile
