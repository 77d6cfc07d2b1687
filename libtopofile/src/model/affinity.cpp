#include "model/affinity.hpp"

#include <algorithm>

#include "model/selector.hpp"
#include "model/store.hpp"

namespace topofile {
namespace {

using detail::Internals;

std::span<const Object> numa_nodes(Object any) {
    return Internals::store(any).by_kind[static_cast<std::size_t>(Kind::numa)];
}

std::optional<Object> stated_node(Object object) {
    if (object.kind() == Kind::numa) {
        return object;
    }
    const auto id = object.get(attr::numa_node);
    return id ? find_numa(object, *id) : std::nullopt;
}

/// The object or the nearest ancestor that says where it is; at worst the machine.
Object locality_source(Object object) {
    while (object.kind() != Kind::machine && object.cpus().empty() && object.get(attr::local_cpus) == nullptr &&
           !stated_node(object)) {
        object = *object.parent();
    }
    return object;
}

}  // namespace

const CpuSet& near_cpus(Object object) {
    const Object source = locality_source(object);
    if (const CpuSet* const local = source.get(attr::local_cpus); local != nullptr && !local->empty()) {
        return *local;
    }
    const auto node = stated_node(source);
    if (node && *node != source && !near_cpus(*node).empty()) {
        return near_cpus(*node);
    }
    // A node that is near no CPUs stays so, but a device can be reached from all of them.
    return source.cpus().empty() && source.kind() != Kind::numa ? machine_of(object).cpus() : source.cpus();
}

std::optional<Object> home_node(Object object) {
    if (const auto node = stated_node(locality_source(object))) {
        return node;
    }
    const std::span<const Object> nodes = numa_nodes(object);
    const CpuSet& cpus = near_cpus(object);
    if (cpus.empty()) {
        return nodes.size() == 1 ? std::optional(nodes.front()) : std::nullopt;
    }
    const auto holder = std::ranges::find_if(nodes, [&cpus](Object node) { return node.cpus().includes(cpus); });
    return holder != nodes.end() ? std::optional(*holder) : std::nullopt;
}

std::vector<Object> near_nodes(Object object) {
    const CpuSet& cpus = near_cpus(object);
    std::vector<Object> near;
    std::ranges::copy_if(numa_nodes(object), std::back_inserter(near),
                         [&cpus](Object node) { return node.cpus().intersects(cpus); });
    return near;
}

std::optional<std::uint64_t> numa_distance(Object from, Object to) {
    const std::vector<std::uint64_t>& columns = Internals::store(from).distance_columns;
    const auto* const row = from.get(attr::distances);
    if (row == nullptr || row->size() != columns.size() || to.kind() != Kind::numa ||
        to.get(attr::distances) == nullptr) {
        return std::nullopt;
    }
    return (*row)[static_cast<std::size_t>(std::ranges::lower_bound(columns, *to.get(attr::id)) - columns.begin())];
}

Object machine_of(Object object) { return Internals::store(object).objects.front(); }

}  // namespace topofile
