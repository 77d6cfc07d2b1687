#pragma once
#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <topofile/diff.hpp>
#include <vector>

#include "model/attributes.hpp"

/// The little that is remembered of a node, so that most nodes need neither a diff nor a second load.
namespace topofile::fleet {

/// Each NUMA node's memory. It jitters, so it is kept apart from all that is hashed.
using Memory = std::vector<std::optional<std::uint64_t>>;

/// One attribute throughout a machine, as hashes that do not depend on order.
struct Trait {
    std::uint64_t holders = 0;
    std::uint64_t values = 0;
};

/// What commonly sets nodes apart, and is never a matter of judgement.
inline constexpr std::array trait_attributes{AttributeId::firmware,       AttributeId::bios_version,
                                             AttributeId::kernel_release, AttributeId::driver_version,
                                             AttributeId::microcode,      AttributeId::offline_cpus};

/// Enough to tell one kind of node from another.
struct Census {
    std::uint64_t cores = 0;
    std::uint64_t threads = 0;
    std::uint64_t gpus = 0;
    std::uint64_t nics = 0;
    std::uint64_t functions = 0;
    double link_bytes_per_s = 0;
    /// Hashes of the machine's, the processor's and the GPU's model; 0 is unknown.
    std::array<std::uint64_t, 3> products{};
    friend auto operator<=>(const Census&, const Census&) = default;
};

/// What all the nodes with one fingerprint have in common.
struct Sketch {
    /// Higher where the capture saw more sorts of facts.
    int coverage = 0;
    /// A hash of the tool that the facts came from.
    std::uint64_t source = 0;
    std::array<Trait, trait_attributes.size()> traits{};
    Census census;
};

class Sketcher {
public:
    explicit Sketcher(const DiffOptions& rules);

    /// Two nodes with the same fingerprint match, their memory apart. Those with different ones still may.
    [[nodiscard]] std::uint64_t fingerprint(const Topology& topology) const;
    [[nodiscard]] Sketch sketch(const Topology& topology) const;

private:
    [[nodiscard]] std::uint64_t hash_below(Object object, std::uint64_t hash, bool with_cgroup) const;

    using Attributes = std::bitset<256>;
    /// Those that cannot set two nodes apart.
    Attributes noise_;
    /// Those whose change is sure to.
    Attributes decisive_;
};

/// False only if the diff would be sure to find an error or a warning.
[[nodiscard]] bool may_match(const Sketch& one, const Sketch& other);

[[nodiscard]] Memory memory_of(const Topology& topology);

}  // namespace topofile::fleet
