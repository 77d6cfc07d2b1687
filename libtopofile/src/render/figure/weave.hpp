#pragma once
#include <functional>
#include <string>
#include <vector>

#include "model/gpu_fabrics.hpp"
#include "render/tone.hpp"

/// How every view shows a fabric: as a bar or a mesh below a row of boxes, with a stem from each.
namespace topofile::drawing {

class Outliner;

struct Stem {
    Object member;
    /// What it has, if that is not what the others have: `17 links`.
    std::string difference{};
    /// Only the golden topology links it.
    bool lost = false;
};

/// The links between two members of a mesh, which go by their place among the stems.
struct Strand {
    std::size_t one = 0;
    std::size_t other = 0;
    /// 0 if they are lost.
    std::uint64_t count = 1;
};

struct Weave {
    Tone tone = Tone::gpu_switch;
    /// `NVLink`
    std::string type;
    std::vector<Stem> stems{};
    /// Empty for a bar.
    std::vector<Strand> strands{};
    /// The words on a bar, or those that explain a mesh.
    std::string text{};
    /// What it stands for: the switches, or a CXL region and its node.
    std::vector<Object> objects{};
    /// Where its members are linked directly.
    std::vector<GpuTie> ties{};
};

/// The ties between the objects that are `drawn`, or one of those and a switch. Those that the diff misses count 0.
[[nodiscard]] std::vector<GpuTie> drawn_ties(const Outliner& outliner, const std::function<bool(Object)>& drawn);
[[nodiscard]] Weave weave_of(const GpuFabric& fabric);
/// One mesh for two fabrics that have `ties`, and no member in common.
[[nodiscard]] Weave mesh_of(const Weave& one, const Weave& other);
[[nodiscard]] bool has_lost_links(const Weave& weave);
/// Makes a mesh a bar, which says only how many pairs it links.
void to_bar(Weave& weave);
/// `6 × 25 GB/s`, `18 links` or `100 GB/s`, by what the input gives. Empty if that is nothing.
[[nodiscard]] std::string bundle_text(const GpuTie& tie);

}  // namespace topofile::drawing
