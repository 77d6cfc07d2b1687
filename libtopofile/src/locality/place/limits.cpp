#include "locality/place/limits.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <topofile/query.hpp>

#include "base/text.hpp"
#include "locality/refuse.hpp"
#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "model/select/selection.hpp"

namespace topofile::locality {
namespace {

std::string describe_kinds(std::span<const Object> cpu_kinds) {
    if (cpu_kinds.empty()) {
        return "the file records no kinds of cores";
    }
    std::vector<std::string> names;
    for (const Object kind : cpu_kinds) {
        const auto type = kind.get(attr::core_type);
        names.push_back(type ? fmt::format("{} ({})", kind.selector(), *type) : kind.selector());
    }
    return fmt::format("the machine has {}", fmt::join(names, ", "));
}

}  // namespace

Named::Named(const Topology& topology, const std::string& text) {
    if (const auto list = topology.find(text) ? std::nullopt : CpuSet::parse(text)) {
        const CpuSet unknown = *list - topology.machine().cpus() - offline_cpus_of(topology.machine());
        if (!unknown.empty()) {
            throw Error(ErrorCode::bad_selector,
                        fmt::format("{}: there is no CPU {}; the machine has {}", in_quotes(text), unknown.first(),
                                    topology.machine().cpus().to_string()));
        }
        held = *list;
        return;
    }
    const Selection selection = evaluate(topology, text);
    for (const auto& item : selection.items()) {
        if (kinds::cpu_holders.contains(item.object.kind())) {
            held |= item.cpus;
            continue;
        }
        near |= item.cpus;
        devices.push_back(item.object);
        devices.insert(devices.end(), item.object.descendants().begin(), item.object.descendants().end());
        if (partitions_of(function_of(item.object)).empty()) {
            devices.push_back(function_of(item.object));
        }
    }
    std::ranges::sort(devices, {}, &Object::index);
}

bool Named::has(Object device) const { return std::ranges::binary_search(devices, device.index(), {}, &Object::index); }

CpuSet cpus_of_kind(const Topology& topology, const std::string& kind) {
    if (kind.find(':') != std::string::npos) {
        return select_cpus(topology, kind);
    }
    const std::span<const Object> cpu_kinds = topology.all(Kind::cpu_kind);
    const std::string wanted = to_lower(trim(kind));
    const auto of_type = [&](std::string_view type) {
        CpuSet cpus;
        for (const Object one : cpu_kinds) {
            if (one.get(attr::core_type) && to_lower(*one.get(attr::core_type)) == type) {
                cpus |= one.cpus();
            }
        }
        return cpus;
    };
    if (CpuSet cpus = of_type(wanted); !cpus.empty()) {
        return cpus;
    }
    if (wanted == "performance" && cpu_kinds.size() < 2) {
        return topology.machine().cpus();
    }
    const auto rank_of = [](Object one) { return one.get(attr::performance_rank); };
    if ((wanted == "performance" || wanted == "efficiency") && cpu_kinds.size() > 1 &&
        std::ranges::all_of(cpu_kinds, [&](Object one) { return rank_of(one).has_value(); })) {
        const Object end = wanted == "performance" ? std::ranges::max(cpu_kinds, {}, rank_of)
                                                   : std::ranges::min(cpu_kinds, {}, rank_of);
        // Cores of one design may be split into kinds by their highest clock.
        CpuSet alike = of_type(to_lower(end.get(attr::core_type).value_or("")));
        if (!alike.empty() && alike != topology.machine().cpus()) {
            return alike;
        }
        const CpuSet& slowest = std::ranges::min(cpu_kinds, {}, rank_of).cpus();
        return wanted == "efficiency" ? slowest : topology.machine().cpus() - slowest;
    }
    refuse(fmt::format("there are no cores of the kind {}; {}", in_quotes(kind), describe_kinds(cpu_kinds)));
}

}  // namespace topofile::locality
