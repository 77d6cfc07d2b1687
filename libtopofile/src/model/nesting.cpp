#include "model/nesting.hpp"

#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"
#include "model/store.hpp"

namespace topofile {

const CpuSet& cpus_beside(Object node) { return node.cpus().empty() ? near_cpus(node) : node.cpus(); }

Object level_around(const CpuSet& cpus, Object any) {
    const Object machine = machine_of(any);
    Object holder = (cpus.empty() ? std::nullopt : find_cpu(machine, cpus.first())).value_or(machine);
    if (holder == machine && !cpus.empty()) {
        // Some files keep their packages, but were stripped of their CPUs.
        const auto levels = detail::Internals::store(any).packages_by_cpu.around(cpus.first());
        const auto found = std::ranges::find_if(
            levels, [&](Object each) { return each.parent() == machine && each.cpus().includes(cpus); });
        return found != levels.end() ? *found : machine;
    }
    const auto holds = [&](Object level) {
        const bool outer = level.kind() == Kind::package || level.kind() == Kind::group;
        return level.kind() != Kind::core && level.cpus().includes(cpus) && (outer || level.cpus() != cpus);
    };
    while (holder != machine && !holds(holder)) {
        holder = *holder.parent();
    }
    return holder;
}

std::optional<Object> package_near(Object object) {
    const CpuSet& cpus = cpus_beside(object);
    const auto cpu = cpus.empty() ? std::nullopt : find_cpu(object, cpus.first());
    return cpu ? enclosing(*cpu, Kind::package) : std::nullopt;
}

std::optional<Object> sole_package_near(Object object) {
    const auto package = package_near(object);
    return package && package->cpus().includes(cpus_beside(object)) ? package : std::nullopt;
}

std::optional<Object> kind_of_core(Object core) {
    const auto& kinds = detail::Internals::store(core).by_kind[static_cast<std::size_t>(Kind::cpu_kind)];
    const auto found = std::ranges::find_if(kinds, [&](Object kind) { return kind.cpus().includes(core.cpus()); });
    return kinds.size() > 1 && found != kinds.end() ? std::optional(*found) : std::nullopt;
}

}  // namespace topofile
