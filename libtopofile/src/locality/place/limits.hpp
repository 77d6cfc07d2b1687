#pragma once
#include <string>
#include <topofile/placement.hpp>
#include <vector>

/// What `--restrict`, `--reserve` and `--core-kind` mean.
namespace topofile::locality {

/// What a list of CPU numbers or a selector expression names.
struct Named {
    /// The CPUs that were named, or that lie in a named object.
    CpuSet held;
    /// The CPUs near the named devices.
    CpuSet near;
    /// In tree order, with all that lies below a named one.
    std::vector<Object> devices;

    /// Empty text names nothing.
    Named(const Topology& topology, const std::string& text);

    [[nodiscard]] bool has(Object device) const;
};

/// The CPUs of `PlaceOptions::core_kind`. Throws an Error that lists the machine's kinds.
[[nodiscard]] CpuSet cpus_of_kind(const Topology& topology, const std::string& kind);

}  // namespace topofile::locality
