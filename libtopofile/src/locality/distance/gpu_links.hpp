#pragma once
#include <cstdint>
#include <topofile/distance.hpp>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace topofile::locality {

/// The NVLink, xGMI, Xe Link and C2C connections of a machine.
class GpuLinks {
public:
    explicit GpuLinks(const Topology& topology);

    /// The hops between two PCI functions, or a function and something that holds CPUs; empty if these links do not
    /// join them.
    [[nodiscard]] std::vector<Hop> between(Object from, Object to) const;
    [[nodiscard]] std::span<const Hop> leaving(Object object) const;
    /// A GPU's links to all NVSwitches as one hop.
    [[nodiscard]] std::optional<Hop> to_switches(Object gpu) const;
    [[nodiscard]] bool reaches_cpus(Object gpu) const;

private:
    [[nodiscard]] std::vector<Hop> to_cpus(Object gpu, Object holder) const;
    [[nodiscard]] std::vector<Hop> through_switches(Object from, Object to) const;
    [[nodiscard]] std::vector<Hop> through_gpus(Object from, Object to) const;

    /// By `Object::index` of the hop's start.
    std::unordered_map<std::uint32_t, std::vector<Hop>> hops_;
    /// The GPUs that pass on each other's traffic.
    std::unordered_set<std::uint32_t> relays_;
};

/// The same hops, walked from the other end.
[[nodiscard]] std::vector<Hop> reversed(std::vector<Hop> hops);

}  // namespace topofile::locality
