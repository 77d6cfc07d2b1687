#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <topofile/placement.hpp>
#include <utility>
#include <vector>

/// What there is to share out among the ranks.
namespace topofile::locality {

/// Places in one of the lists of `Resources`.
using Indexes = std::vector<std::size_t>;

struct Core {
    Object object;
    /// Its usable hardware threads.
    CpuSet cpus;
    std::optional<Object> node;
    std::optional<Object> package;
    std::optional<Object> l3;
    std::size_t domain = 0;

    /// For `numa`, `package` and `l3`.
    [[nodiscard]] std::optional<Object> holder(CpuLevel level) const;
};

/// The usable cores of one NUMA node.
struct Domain {
    Indexes cores;
    Indexes own_gpus;
    /// Its own GPUs or, if it has none, those of the nearest domains that have.
    Indexes near_gpus;
};

struct Gpu {
    Object object;
    /// Several where firmware ties it to a whole package, or to nothing.
    Indexes domains;
    /// Its own node has no usable core, so `domains` are only the nearest.
    bool adopted = false;
};

struct Resources {
    /// Domain by domain, and neighbours in a row.
    std::vector<Core> cores;
    std::vector<Domain> domains;
    std::vector<Gpu> gpus;
    std::vector<Object> nics;
    /// The machine has several nodes with CPUs, though the job may have only one.
    bool numa = false;

    [[nodiscard]] const Core& first_core(std::size_t domain) const { return cores[domains[domain].cores.front()]; }
    [[nodiscard]] Indexes domains_holding(const Indexes& some_cores) const;
    /// Lower is nearer.
    [[nodiscard]] std::uint64_t distance(std::size_t domain, std::size_t other) const;
};

/// All online cores in the order of hwloc's logical numbers, which Open MPI and Slurm count in.
[[nodiscard]] std::vector<Core> cores_in_logical_order(const Topology& topology);

/// The cores that the options leave. Throws Error if there are none.
[[nodiscard]] std::vector<Core> usable_cores(const Topology& topology, const PlaceOptions& options);

/// Groups the cores, and adds those of `gpus` and of the NICs that the options leave.
[[nodiscard]] Resources gather_resources(const Topology& topology, const PlaceOptions& options, std::vector<Core> cores,
                                         std::vector<Object> gpus, Diagnostics& notes);

/// 0, 1, ... `count` - 1.
[[nodiscard]] Indexes first_indexes(std::size_t count);

/// In rising order, and each only once.
[[nodiscard]] Indexes sorted_once(Indexes indexes);

/// Those of `items` for which `cost` is lowest.
template <class Cost>
[[nodiscard]] Indexes cheapest(const Indexes& items, Cost cost) {
    Indexes best;
    std::optional<decltype(cost(0))> lowest;
    for (const std::size_t item : items) {
        const auto own = cost(item);
        if (!lowest || own < *lowest) {
            lowest = own;
            best.clear();
        }
        if (own == *lowest) {
            best.push_back(item);
        }
    }
    return best;
}

}  // namespace topofile::locality
