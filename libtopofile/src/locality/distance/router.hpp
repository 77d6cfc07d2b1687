#pragma once
#include <topofile/distance.hpp>
#include <utility>

#include "locality/distance/gpu_links.hpp"

namespace topofile::locality {

/// Finds paths in one machine. Make one for many questions.
class Router {
public:
    explicit Router(const Topology& topology) : links_(topology) {}

    /// Throws Error for an object that is no device, CPU or NUMA node.
    [[nodiscard]] Distance between(Object from, Object to) const;
    [[nodiscard]] const GpuLinks& links() const { return links_; }

private:
    GpuLinks links_;
};

/// The number of hops on a way up the PCI tree, and the bandwidth of the narrowest.
using Ascent = std::pair<std::size_t, std::optional<double>>;
/// From a function up to `top` or, without one, to its outermost host bridge.
[[nodiscard]] Ascent ascent_of(Object function, std::optional<Object> top);

/// True if the path between two NUMA nodes is `SYS`.
[[nodiscard]] bool are_remote(Object node, Object other);

/// True for the memory of CXL cards or of a GPU, whose paths start at those.
[[nodiscard]] bool lies_on_cards(Object object);

/// What to say of the paths between these objects, if some have links that the input does not show.
[[nodiscard]] std::vector<std::string> notes_on_unseen(const GpuLinks& links, std::span<const Object> objects);

/// The smallest core or cache that holds the CPUs of both.
[[nodiscard]] std::optional<Object> shared_by(Object one, Object other);

/// Throws Error unless the object is a device, holds CPUs or is memory.
void require_endpoint(Object object);

}  // namespace topofile::locality
