#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <topofile/export.h>
#include <topofile/growth.hpp>
#include <topofile/topology.hpp>
#include <vector>

namespace topofile {

/// The widest boundary that a path crosses, from near to far, as `nvidia-smi topo -m` names it.
enum class PathClass : std::uint8_t {
    self,  ///< `X`: the same device.
    nv,    ///< NVLink, xGMI or another GPU interconnect.
    pix,   ///< At most one PCIe switch.
    pxb,   ///< Several PCIe switches, and no host bridge.
    phb,   ///< One host bridge.
    node,  ///< The interconnect inside one NUMA node, or a core or cache that two CPUs share.
    sys,   ///< The interconnect between NUMA nodes.
};

/// One link of a path.
struct Hop {
    Object from;
    Object to;
    /// Such as `PCIe Gen5 x16`.
    std::string link;
    /// In one direction.
    std::optional<double> bytes_per_s;
};

enum class Neighbor : std::uint8_t { nic, gpu, numa, drive };

enum class DistanceFormat : std::uint8_t { text, csv, json };
enum class MatrixCell : std::uint8_t { path, bandwidth, latency, hops };

[[nodiscard]] TOPOFILE_API std::string_view to_string(PathClass path);

/// The best device or node for a rank that is bound to `cpus`. Ranks that are bound alike, if `turn` counts them, take
/// the GPUs near them in turn, and of other sorts those that are equally good. nullopt if there is none that works.
/// Throws Error if the machine has none of the CPUs.
[[nodiscard]] TOPOFILE_API std::optional<Object> nearest_to_cpus(const Topology& topology, const CpuSet& cpus,
                                                                 Neighbor sort, std::uint32_t turn);

/// A sentence for each sort of link that GPUs among `objects` surely have, though the topology does not show it. Paths
/// between those GPUs carry it as a note; CSV has no place for it.
[[nodiscard]] TOPOFILE_API std::vector<std::string> unseen_links(const Topology& topology,
                                                                 std::span<const Object> objects);

TOPOFILE_INLINE
namespace abi2 {
struct Distance {
    Object from;
    Object to;
    PathClass path = PathClass::self;
    std::vector<Hop> hops;
    /// An estimate, for comparing paths.
    double latency_ns = 0;
    /// The narrowest link whose speed is known, as it is trained now.
    std::optional<double> bytes_per_s;
    /// What a person should know about the path, such as a degraded link.
    std::vector<std::string> notes;
    detail::Room room{};
};

/// The path between two devices, CPUs or NUMA nodes of `topology`. Throws Error for an object that is none of
/// those.
[[nodiscard]] TOPOFILE_API Distance distance(const Topology& topology, Object from, Object to);

/// The paths to all other objects of one sort, the best first. Fast fabric NICs come before slow ones, and NICs
/// that are down come last, as do NUMA nodes without memory. Objects that have the same best neighbours get different
/// ones first.
[[nodiscard]] TOPOFILE_API std::vector<Distance> nearest(const Topology& topology, Object from, Neighbor sort);

/// The first of `nearest` for each of the objects, in their order. One that has no such neighbour is left out.
[[nodiscard]] TOPOFILE_API std::vector<Distance> nearest_to_each(const Topology& topology,
                                                                 std::span<const Object> objects, Neighbor sort);

struct DistanceOptions {
    DistanceFormat format = DistanceFormat::text;
    /// List the hops, in text.
    bool explain = false;
    /// What a matrix shows, in text and CSV.
    MatrixCell cell = MatrixCell::path;
    detail::Room room{};
};

[[nodiscard]] TOPOFILE_API std::string format_distance(const Distance& distance, const DistanceOptions& options = {});

[[nodiscard]] TOPOFILE_API std::string format_nearest(std::span<const Distance> ranking,
                                                      const DistanceOptions& options = {});

/// Like `format_nearest`, but also says where each path starts.
[[nodiscard]] TOPOFILE_API std::string format_nearest_to_each(std::span<const Distance> paths,
                                                              const DistanceOptions& options = {});

/// The paths between all pairs of `objects` or, if there are none, of the GPUs and NICs, with their affinity.
[[nodiscard]] TOPOFILE_API std::string format_matrix(const Topology& topology, std::span<const Object> objects = {},
                                                     const DistanceOptions& options = {});

}  // namespace abi2
}  // namespace topofile
