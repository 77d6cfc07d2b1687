#pragma once
#include <cstdint>
#include <map>
#include <topofile/distance.hpp>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace topofile::locality {

/// The connections beside the PCI tree: NVLink, xGMI, Xe Link, C2C, and those between PCIe switches.
class GpuLinks {
public:
    explicit GpuLinks(const Topology& topology);

    /// The hops between two PCI functions or their OS devices, or one of those and something that holds CPUs; empty if
    /// the GPUs' links do not join them.
    [[nodiscard]] std::vector<Hop> between(Object from, Object to) const;
    [[nodiscard]] std::span<const Hop> leaving(Object object) const;
    /// A GPU's links to all NVSwitches as one hop.
    [[nodiscard]] std::optional<Hop> to_switches(Object gpu) const;
    [[nodiscard]] bool reaches_cpus(Object gpu) const;
    /// How many links lead from one GPU to another, directly or through NVSwitches.
    [[nodiscard]] std::uint64_t count_between(Object from, Object to) const;
    /// The switches that NCCL's `pcilink` joins to this one.
    [[nodiscard]] std::span<const Object> peers_of_switch(Object object) const;
    /// A clause for each sort of link that two or more of these objects surely have, and of which the input shows none.
    [[nodiscard]] std::vector<std::string> unseen_among(std::span<const Object> objects) const;

private:
    void read_stacks(Object matrix);
    [[nodiscard]] std::vector<Hop> between_stacks(Object from, Object to) const;
    [[nodiscard]] std::uint64_t count_to_switches(Object gpu) const;
    [[nodiscard]] std::vector<Hop> to_cpus(Object gpu, Object holder) const;
    [[nodiscard]] std::vector<Hop> through_switches(Object from, Object to) const;
    [[nodiscard]] std::vector<Hop> through_gpus(Object from, Object to) const;

    /// By `Object::index` of the hop's start.
    std::unordered_map<std::uint32_t, std::vector<Hop>> hops_;
    /// The GPUs that pass on each other's traffic.
    std::unordered_set<std::uint32_t> relays_;
    /// By `Object::index` of both ends.
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> counts_;
    /// The Xe Links, by `Object::index` of the stack that they start at.
    std::unordered_map<std::uint32_t, std::vector<Hop>> stack_hops_;
    std::unordered_map<std::uint32_t, std::vector<Object>> switch_peers_;
    /// What `built_in_links` says of the GPUs that the input gives no link to another.
    std::unordered_map<std::uint32_t, std::string_view> unseen_;
};

/// The same hops, walked from the other end.
[[nodiscard]] std::vector<Hop> reversed(std::vector<Hop> hops);

}  // namespace topofile::locality
