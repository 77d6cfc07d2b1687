#include "diff/match/locality.hpp"

#include "model/affinity.hpp"

namespace topofile::diffing {
namespace {

std::optional<Object> sole_node(Object object) {
    return object.kind() == Kind::numa ? std::nullopt : home_node(object);
}

/// Given the node or package that each of the two is near. A side may know the place only roughly, so any overlap
/// counts as agreement.
bool apart(const Match& match, BothSides<Object> objects, BothSides<Object> places) {
    return !near_cpus(objects.other).intersects(near_cpus(*match.partner(places.golden))) &&
           !near_cpus(objects.golden).intersects(near_cpus(*match.partner(places.other)));
}

}  // namespace

std::optional<Object> node_near(Object object) {
    if (const auto node = sole_node(object)) {
        return node;
    }
    if (near_cpus(object) == machine_of(object).cpus()) {
        return std::nullopt;
    }
    const std::vector<Object> nodes = near_nodes(object);
    return nodes.empty() ? std::nullopt : std::optional(nodes.front());
}

Trait locality_of(const Match& match, Object object) {
    auto place = node_near(object);
    if (place && !match.paired(*place)) {
        place = package_near(object).value_or(*place);
    }
    return place ? match.identity(*place) : 0;
}

bool lies_elsewhere(const Match& match, Object before, Object after) {
    const auto from = node_near(before);
    const auto to = node_near(after);
    if (!from || !to || match.partner(*from) == to || is_invented(*from) || is_invented(*to)) {
        return false;
    }
    if (match.paired(*from) && match.paired(*to)) {
        const bool exact = sole_node(before) && sole_node(after) && !from->cpus().empty() && !to->cpus().empty();
        return exact || apart(match, {before, after}, {*from, *to});
    }
    if (!match.both_see(Sight::processors)) {
        return from->get(attr::id) != to->get(attr::id);
    }
    const auto from_package = package_near(before);
    const auto to_package = package_near(after);
    return from_package && to_package && match.paired(*from_package) && match.paired(*to_package) &&
           apart(match, {before, after}, {*from_package, *to_package});
}

}  // namespace topofile::diffing
