#pragma once
#include <topofile/distance.hpp>

#include "locality/distance/gpu_links.hpp"

namespace topofile::locality {

/// Finds paths in one machine. Make one for many questions.
class Router {
public:
    explicit Router(const Topology& topology) : links_(topology) {}

    /// Throws Error for an object that is no device, CPU or NUMA node.
    [[nodiscard]] Distance between(Object from, Object to) const;

private:
    GpuLinks links_;
};

/// The smallest core or cache that holds the CPUs of both.
[[nodiscard]] std::optional<Object> shared_by(Object one, Object other);

/// Throws Error unless the object is a device, holds CPUs or is memory.
void require_endpoint(Object object);

}  // namespace topofile::locality
