#include "locality/place/resources.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <numeric>
#include <string>
#include <topofile/placement.hpp>
#include <topofile/query.hpp>
#include <vector>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "locality/refuse.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/select/selection.hpp"

namespace topofile::locality {
namespace {

/// What a list of CPU numbers or a selector expression names, for `--restrict` or `--reserve`.
struct Named {
    /// The CPUs that were named, or that lie in a named object.
    CpuSet held;
    /// The CPUs near the named devices.
    CpuSet near;
    /// In tree order, with all that lies below a named one.
    std::vector<Object> devices;

    /// Empty text names nothing.
    Named(const Topology& topology, const std::string& text);

    [[nodiscard]] bool has(Object device) const {
        return std::ranges::binary_search(devices, device.index(), {}, &Object::index);
    }
};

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

/// The CPUs of `PlaceOptions::core_kind`. Throws an Error that lists the machine's kinds.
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

/// For each CPU, the smallest NUMA node that holds it, since nodes may overlap.
std::vector<std::optional<Object>> nodes_by_cpu(const Topology& topology) {
    std::vector<Object> nodes(topology.all(Kind::numa).begin(), topology.all(Kind::numa).end());
    std::ranges::stable_sort(nodes, {}, [](Object node) { return node.cpus().size(); });
    std::vector<std::optional<Object>> by_cpu;
    for (const Object node : nodes) {
        for (const std::uint32_t cpu : node.cpus()) {
            by_cpu.resize(std::max<std::size_t>(by_cpu.size(), cpu + 1));
            by_cpu[cpu] = by_cpu[cpu].value_or(node);
        }
    }
    return by_cpu;
}

/// Fills in the core's package and L3, and returns the first CPU of each thing that holds it, the largest first.
std::vector<std::uint32_t> trace_holders(Core& core) {
    std::vector<std::uint32_t> path;
    bool node_pending = core.node.has_value();
    for (std::optional holder = core.object; holder && !holder->cpus().empty(); holder = holder->parent()) {
        if (node_pending && holder->cpus().includes(core.node->cpus())) {
            path.push_back(core.node->cpus().first());
            node_pending = false;
        }
        path.push_back(holder->cpus().first());
        if (holder->kind() == Kind::package) {
            core.package = holder;
        } else if (holder->kind() == Kind::cache && holder->get(attr::level) == 3U) {
            core.l3 = holder;
        }
    }
    for (const Object own : core.object.children()) {
        if (own.kind() == Kind::cache && own.get(attr::level) == 3U) {
            core.l3 = own;
        }
    }
    std::ranges::reverse(path);
    return path;
}

/// Returns true if the restriction named some of these devices, and so left only those.
bool apply_limits(std::vector<Object>& devices, const Named& only, const Named& reserved) {
    const bool chosen = std::ranges::any_of(devices, [&](Object device) { return only.has(device); });
    std::erase_if(devices, [&](Object device) { return reserved.has(device) || (chosen && !only.has(device)); });
    return chosen;
}

void group_by_node(Resources& resources) {
    std::map<std::optional<std::uint32_t>, std::size_t> domain_of_node;
    for (Core& core : resources.cores) {
        const auto node = core.node ? std::optional(core.node->index()) : std::nullopt;
        core.domain = domain_of_node.try_emplace(node, domain_of_node.size()).first->second;
    }
    std::ranges::stable_sort(resources.cores, {}, &Core::domain);
    resources.domains.resize(domain_of_node.size());
    for (std::size_t core = 0; core < resources.cores.size(); ++core) {
        resources.domains[resources.cores[core].domain].cores.push_back(core);
    }
}

/// For a GPU whose own node is no domain: the domains with CPUs near it or, if there are none, the nearest.
Indexes domains_near(const Resources& resources, Object gpu) {
    const auto home = home_node(gpu);
    const CpuSet& near = near_cpus(gpu);
    return cheapest(first_indexes(resources.domains.size()), [&](std::size_t domain) -> std::uint64_t {
        const auto node = resources.first_core(domain).node;
        if (near.intersects(node ? node->cpus() : resources.first_core(domain).cpus)) {
            return 0;
        }
        return home && node ? 1 + node_distance(*node, *home) : UINT64_MAX;
    });
}

void attach_gpus(Resources& resources, const std::vector<Object>& gpus) {
    std::map<std::uint32_t, std::size_t> domain_of_node;
    for (std::size_t domain = 0; domain < resources.domains.size(); ++domain) {
        if (const auto node = resources.first_core(domain).node) {
            domain_of_node.emplace(node->index(), domain);
        }
    }
    for (const Object gpu : gpus) {
        const auto home = home_node(gpu);
        const auto own = home ? domain_of_node.find(home->index()) : domain_of_node.end();
        const Indexes domains = own != domain_of_node.end() ? Indexes{own->second} : domains_near(resources, gpu);
        for (const std::size_t domain : domains) {
            resources.domains[domain].own_gpus.push_back(resources.gpus.size());
        }
        const auto node = resources.first_core(domains.front()).node;
        const bool adopted = node && node != home && !near_cpus(gpu).intersects(node->cpus());
        resources.gpus.push_back({.object = gpu, .domains = domains, .adopted = adopted});
    }
    for (std::size_t index = 0; index < resources.domains.size(); ++index) {
        Domain& domain = resources.domains[index];
        const auto distance = [&](std::size_t gpu) {
            return resources.distance(index, resources.gpus[gpu].domains.front());
        };
        domain.near_gpus = domain.own_gpus.empty() ? cheapest(first_indexes(gpus.size()), distance) : domain.own_gpus;
    }
}

}  // namespace

std::optional<Object> Core::holder(CpuLevel level) const {
    return level == CpuLevel::numa ? node : level == CpuLevel::package ? package : l3;
}

std::uint64_t Resources::distance(std::size_t domain, std::size_t other) const {
    const Core& from = first_core(domain);
    const Core& to = first_core(other);
    if (domain == other) {
        return 0;
    }
    // The package breaks ties, as where firmware gives no distances.
    return from.node && to.node ? 2 * node_distance(*from.node, *to.node) + (from.package == to.package ? 0 : 1)
                                : UINT64_MAX;
}

Indexes Resources::domains_holding(const Indexes& some_cores) const {
    return sorted_once(mapped(some_cores, [&](std::size_t core) { return cores[core].domain; }));
}

Indexes sorted_once(Indexes indexes) {
    std::ranges::sort(indexes);
    indexes.erase(std::unique(indexes.begin(), indexes.end()), indexes.end());
    return indexes;
}

Indexes first_indexes(std::size_t count) {
    Indexes indexes(count);
    std::iota(indexes.begin(), indexes.end(), 0);
    return indexes;
}

std::vector<Core> cores_in_logical_order(const Topology& topology) {
    const std::vector<std::optional<Object>> nodes = nodes_by_cpu(topology);
    std::vector<std::pair<std::vector<std::uint32_t>, Core>> traced;
    for (const Object object : topology.all(Kind::core)) {
        if (!object.cpus().empty()) {
            const std::uint32_t cpu = object.cpus().first();
            Core core{.object = object, .cpus = object.cpus(), .node = cpu < nodes.size() ? nodes[cpu] : std::nullopt};
            std::vector<std::uint32_t> path = trace_holders(core);
            traced.emplace_back(std::move(path), std::move(core));
        }
    }
    std::ranges::stable_sort(traced, [](const auto& one, const auto& other) { return one.first < other.first; });
    return mapped(traced, [](auto& entry) { return std::move(entry.second); });
}

std::vector<Core> usable_cores(const Topology& topology, const PlaceOptions& options) {
    std::vector<Core> cores = cores_in_logical_order(topology);
    const auto require_some = [&](const char* otherwise) {
        std::erase_if(cores, [](const Core& core) { return core.cpus.empty(); });
        if (cores.empty()) {
            refuse(otherwise);
        }
    };
    const auto keep = [&](const CpuSet& cpus, const char* otherwise) {
        for (Core& core : cores) {
            core.cpus = core.cpus & cpus;
        }
        require_some(otherwise);
    };
    require_some("the file records no cores, so ranks cannot be placed; use a capture of the machine");
    keep(allowed_cpus(topology), "the captured process was not allowed to run on any core");
    if (!options.core_kind.empty()) {
        keep(cpus_of_kind(topology, options.core_kind), "none of the allowed cores is of that kind");
    }
    if (!options.restrict_to.empty()) {
        const Named only(topology, options.restrict_to);
        keep(only.held.empty() ? only.near : only.held, "the restriction leaves no usable cores");
    }
    // A rank on the sibling of a reserved thread would still slow it, so the whole core stays free.
    const Named reserved(topology, options.reserve);
    std::erase_if(cores, [&](const Core& core) { return core.object.cpus().intersects(reserved.held); });
    require_some("all usable cores are reserved");
    return cores;
}

Resources gather_resources(const Topology& topology, const PlaceOptions& options, std::vector<Core> cores,
                           std::vector<Object> gpus, Diagnostics& notes) {
    Resources resources{.cores = std::move(cores), .nics = {topology.nics().begin(), topology.nics().end()}};
    group_by_node(resources);
    resources.numa = resources.domains.size() > 1 || std::ranges::count_if(topology.all(Kind::numa), [](Object node) {
                                                         return !node.cpus().empty();
                                                     }) > 1;

    const Named only(topology, options.restrict_to);
    const Named reserved(topology, options.reserve);
    apply_limits(resources.nics, only, reserved);
    for (const Object gpu : options.own_rank ? topology.gpus() : std::span<const Object>()) {
        if (only.has(gpu) && std::ranges::none_of(gpus, [&](Object own) { return function_of(own) == gpu; })) {
            notes.push_back(
                {.message = fmt::format("--restrict names {}, which the job does not have", short_name(gpu))});
        }
    }
    if (!apply_limits(gpus, only, reserved) && !trim(options.restrict_to).empty() && !gpus.empty()) {
        // A job that is restricted to a part of the machine leaves the GPUs of the rest alone.
        const CpuSet& part = only.held.empty() ? only.near : only.held;
        std::erase_if(gpus, [&](Object gpu) { return !near_cpus(gpu).intersects(part); });
        if (gpus.empty()) {
            notes.push_back({.message = fmt::format("no GPU is near {}, so the ranks get none; to use a farther one, "
                                                    "add it to --restrict",
                                                    in_quotes(options.restrict_to))});
        }
    }
    attach_gpus(resources, gpus);
    return resources;
}

}  // namespace topofile::locality
