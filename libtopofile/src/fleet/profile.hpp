#pragma once
#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <topofile/diff.hpp>
#include <vector>

#include "model/attributes.hpp"

/// The little that is remembered of a node, so that most nodes need neither a diff nor a second load.
namespace topofile::fleet {

/// Each NUMA node's memory. It jitters, so it is kept apart from all that is hashed.
using Memory = std::vector<std::optional<std::uint64_t>>;

/// What all the nodes with one fingerprint have in common.
struct Profile {
    std::uint64_t fingerprint = 0;
    /// Higher where the capture saw more sorts of facts.
    int coverage = 0;
    /// A hash of the tool that the facts came from.
    std::uint64_t source = 0;
    unsigned reader_version = 0;
    /// A hash of both, and of the topics that it did not read.
    std::uint64_t sight = 0;
    /// For each attribute that commonly splits fleets, a hash of the objects that have it and one of its values.
    std::map<AttributeId, std::pair<std::uint64_t, std::uint64_t>> digests;

    /// Enough to tell one kind of node from another.
    struct Totals {
        std::uint64_t cores = 0;
        std::uint64_t threads = 0;
        std::uint64_t gpus = 0;
        std::uint64_t nics = 0;
        std::uint64_t functions = 0;
        /// The ports that are up and the drives that are not dead, and the sum of the ports' rates.
        std::uint64_t working = 0;
        std::uint64_t port_rates = 0;
        double link_bytes_per_s = 0;
        /// Hashes of the models; 0 is unknown. The machine's own is only a string that a BIOS update may change.
        std::uint64_t processor_model = 0;
        std::uint64_t gpu_model = 0;
        friend auto operator<=>(const Totals&, const Totals&) = default;
    } totals;
};

class Profiler {
public:
    explicit Profiler(const DiffOptions& rules);

    /// Two nodes with the same fingerprint match, their memory apart. Those with different ones still may.
    [[nodiscard]] std::uint64_t fingerprint(const Topology& topology) const;
    [[nodiscard]] Profile profile(const Topology& topology) const;

private:
    [[nodiscard]] std::uint64_t hash_below(Object object, std::uint64_t hash, bool with_cgroup) const;

    std::vector<std::string> ignores_;
    using Attributes = std::bitset<256>;
    /// Those that cannot set two nodes apart.
    Attributes noise_;
    /// Those whose change is sure to.
    Attributes decisive_;
};

/// False only if the diff would be sure to find an error or a warning.
[[nodiscard]] bool may_match(const Profile& one, const Profile& other);

[[nodiscard]] Memory memory_of(const Topology& topology);
/// True if each node that both know is within the tolerance.
[[nodiscard]] bool is_near(const Memory& centre, const Memory& memory, const MemoryTolerance& tolerance);

}  // namespace topofile::fleet
