#include "model/affinity.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "model/devices.hpp"
#include "model/selector.hpp"
#include "model/sources.hpp"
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
    while (object.kind() != Kind::machine && !states_locality(object)) {
        object = object.kind() == Kind::pci ? Internals::store(object).objects[Internals::node(object).placed_by]
                                            : *object.parent();
    }
    return object;
}

constexpr std::uint64_t local_distance = 10;
constexpr std::uint64_t remote_distance = 20;

template <class T>
auto cgroup_limit(const Topology& topology, Key<T> key) {
    const auto groups = topology.all(Kind::cgroup);
    return groups.empty() ? nullptr : groups.front().get(key);
}

std::uint64_t memory_where(Object machine, const auto& counts) {
    std::uint64_t total = 0;
    for (const Object node : detail::Internals::store(machine).by_kind[static_cast<std::size_t>(Kind::numa)]) {
        total += counts(node) ? node.get(attr::memory).value_or(0) : 0;
    }
    return total;
}

}  // namespace

bool states_locality(Object object) {
    return !object.cpus().empty() || object.get(attr::local_cpus) != nullptr || stated_node(object);
}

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
    const std::span<const Object> likely = Internals::store(object).nodes_by_cpu.around(cpus.first());
    const auto holder = std::ranges::find_if(likely, [&cpus](Object node) { return node.cpus().includes(cpus); });
    return holder != likely.end() ? std::optional(*holder) : std::nullopt;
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

CpuSet allowed_cpus(const Topology& topology) {
    const CpuSet* const allowed = cgroup_limit(topology, attr::allowed_cpus);
    return allowed ? *allowed & topology.machine().cpus() : topology.machine().cpus();
}

const CpuSet& local_cpus_of(Object object) {
    if (kinds::cpu_tree.contains(object.kind())) {
        return object.cpus();
    }
    const CpuSet& near = near_cpus(object);
    const auto home = !kinds::cpu_holders.contains(object.kind()) && near == machine_of(object).cpus()
                          ? home_node(object)
                          : std::nullopt;
    return home && near_cpus(*home).empty() ? near_cpus(*home) : near;
}

std::uint64_t node_distance(Object from, Object to) {
    return numa_distance(from, to).value_or(from == to ? local_distance : remote_distance);
}

std::vector<Object> home_nodes(Object object) {
    if (const auto home = object.kind() == Kind::numa ? object : home_node(object)) {
        return {*home};
    }
    return near_nodes(object);
}

CpuSet node_numbers(std::span<const Object> nodes) {
    CpuSet numbers;
    for (const Object node : nodes) {
        numbers.add(static_cast<std::uint32_t>(*node.get(attr::id)));
    }
    return numbers;
}

std::vector<Object> memory_near(const Topology& topology, Object home) {
    const CpuSet* const allowed = cgroup_limit(topology, attr::allowed_nodes);
    const auto usable = [&](Object node) {
        return node.get(attr::memory) != 0U && !is_gpu_memory(node) &&
               (!allowed || allowed->contains(static_cast<std::uint32_t>(*node.get(attr::id))));
    };
    if (usable(home)) {
        return {home};
    }
    // A node without CPUs is usually slow or special memory, so it is taken only if it is declared to be near.
    std::map<std::pair<bool, std::uint64_t>, std::vector<Object>> by_distance;
    for (const Object node : topology.all(Kind::numa)) {
        if (usable(node)) {
            const bool unrelated = node.cpus().empty() && !near_cpus(node).intersects(home.cpus());
            by_distance[{unrelated, node_distance(home, node)}].push_back(node);
        }
    }
    return by_distance.empty() ? std::vector{home} : by_distance.begin()->second;
}

const CpuSet& offline_cpus_of(Object any) {
    static const CpuSet none;
    const CpuSet* const offline = machine_of(any).get(attr::offline_cpus);
    return offline != nullptr ? *offline : none;
}

bool has_processors(Object node) { return !node.cpus().empty() || !sees(node, Sight::processors); }

bool is_smt_off(const Topology& topology) {
    const CpuSet& offline = offline_cpus_of(topology.machine());
    const auto cores = topology.all(Kind::core);
    if (offline.empty() || cores.empty()) {
        return false;
    }
    const std::size_t threads = cores.front().cpus().size();
    if (std::ranges::any_of(cores, [&](Object core) { return core.cpus().size() != threads; })) {
        return false;
    }
    // POWER can keep two or four threads of eight, and then has a gap in the numbers after each core.
    if (threads > 1) {
        return offline.size() % cores.size() == 0 && offline.ranges().size() == cores.size();
    }
    // Several packages of one core each are a virtual machine's, whose offline CPUs are whole packages too.
    if (cores.size() > 1 && cores.size() == topology.all(Kind::package).size()) {
        return false;
    }
    // Of a hybrid part, only one kind of core has SMT.
    const auto accounts_for_them = [&](Object kind) { return kind.cpus().size() == offline.size(); };
    return offline.size() % cores.size() == 0 || std::ranges::any_of(topology.all(Kind::cpu_kind), accounts_for_them);
}

CpuSet all_cpus_of(std::span<const Object> objects) {
    CpuSet cpus;
    for (const Object object : objects) {
        cpus |= object.cpus();
    }
    return cpus;
}

std::uint64_t total_memory(Object machine) {
    return memory_where(machine, [](Object) { return true; });
}

std::uint64_t host_memory(Object machine) { return memory_where(machine, std::not_fn(is_gpu_memory)); }

}  // namespace topofile
