#pragma once
#include <span>
#include <string>
#include <topofile/topology.hpp>
#include <unordered_map>

namespace topofile {

/// Which objects of a machine may be shown as one. The kernel keeps a little more of one NUMA node than of the next,
/// and firmware rates equal cores a few MHz apart; neither makes them differ.
class Likeness {
public:
    explicit Likeness(const Topology& topology);

    /// `makeup_of`, with a node's memory and a core's kind.
    [[nodiscard]] std::uint64_t of(Object object) const;

private:
    /// By the index of a NUMA node or a CPU kind: that of the largest or fastest that it is like.
    std::unordered_map<std::uint32_t, std::uint32_t> leaders_;
};

/// The least and the most of a figure among objects that are shown as one.
struct Extremes {
    std::uint64_t least = 0;
    std::uint64_t most = 0;
};
/// In bytes.
[[nodiscard]] std::optional<Extremes> memory_extremes(std::span<const Object> nodes);
/// In MHz; nullopt unless the machine has several kinds of core.
[[nodiscard]] std::optional<Extremes> clock_extremes(std::span<const Object> cores);

/// `125-126 GiB` for `125 GiB` and `126 GiB`, and just one of them if they read the same.
[[nodiscard]] std::string from_to(const std::string& least, const std::string& most);

}  // namespace topofile
