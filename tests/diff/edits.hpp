#pragma once
#include <functional>
#include <string>
#include <topofile/diff.hpp>
#include <vector>

#include "model/builder.hpp"

namespace topofile::test {

/// Plants faults and noise in a copy of a topology, the way a capture would show them. Selectors are the original's.
class Edit {
public:
    explicit Edit(const Topology& original) : original_(original), builder_(original) {}

    [[nodiscard]] ObjectBuilder at(std::string_view selector) { return of(original_.at(selector)); }
    [[nodiscard]] ObjectBuilder of(Object object) { return builder_.object(object.index()); }

    template <class T, class U>
    Edit& set(std::string_view selector, Key<T> key, U value) {
        at(selector).set(key, static_cast<T>(value));
        return *this;
    }
    /// With the links and CXL targets that lead to it.
    Edit& remove(std::string_view selector);
    /// Changes the link at both of its ends.
    Edit& train(std::string_view selector, double speed, std::uint64_t width);
    /// Plugs a card into the port's secondary bus.
    Edit& plug(std::string_view card, std::string_view port);
    /// As if they had never been there.
    Edit& drop_cpus(const CpuSet& cpus);
    Edit& take_offline(const CpuSet& cpus);
    /// With their rows and columns of the distance matrix.
    Edit& remove_last_nodes(std::size_t count);
    /// What a sibling machine has different: its name, serial numbers, and some memory.
    Edit& other_host();

    // These come last, since they change what selectors mean.
    Edit& renumber_buses(const std::function<std::uint64_t(std::uint64_t)>& renumber);
    Edit& shift_buses(std::uint64_t by);
    Edit& renumber_cpus(const std::function<std::uint32_t(std::uint32_t)>& renumber);

    /// The test fails if the result contradicts itself.
    [[nodiscard]] Topology done();

private:
    void map_cpu_sets(const std::function<CpuSet(const CpuSet&)>& map);

    Topology original_;
    Builder builder_;
};

/// `fixtures/gpu-node.xml`. Host bridges 0x10 to 0x80 are two to a NUMA node. Below 0x30, root port 30:01.0 leads to
/// switch 31:00.0, whose ports 32:00.0 to 32:03.0 hold GPU 33:00.0, NIC 34:00.0, drive 35:00.0 and nothing.
[[nodiscard]] const Topology& gpu_node();
[[nodiscard]] inline Edit node() { return Edit(gpu_node()); }

/// `error removed pci:0000:34:00.0` for each change above info.
[[nodiscard]] std::vector<std::string> faults(const Diff& diff);
[[nodiscard]] std::vector<std::string> faults(const Topology& golden, const Topology& other,
                                              const DiffOptions& options = {});
/// The text report.
[[nodiscard]] std::string report(const Topology& golden, const Topology& other, const DiffOptions& options = {});

}  // namespace topofile::test
