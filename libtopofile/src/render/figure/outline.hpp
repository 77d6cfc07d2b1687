#pragma once
#include <span>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "model/nesting.hpp"
#include "render/figure/figure.hpp"
#include "render/figure/marks.hpp"

/// The steps that turn a topology into a figure. `make_figure` runs them in this order.
namespace topofile::drawing {

/// What the steps share.
class Outliner {
public:
    /// Throws Error if the options hide a kind that does not exist.
    Outliner(const Topology& machine, const RenderOptions& chosen, Figure& result);

    /// Makes the part for an object. It has no parent yet.
    Part& make(Object object, Band band);

    /// True if the options leave out this kind, which is a word that `--hide` takes.
    [[nodiscard]] bool hides(std::string_view word) const;
    /// True if the options leave out the object's kind, and nothing singles it out.
    [[nodiscard]] bool hides(Object object) const;
    /// True if it is marked, named, or asked for by `only`: it then gets a box of its own.
    [[nodiscard]] bool singles_out(Object object) const;
    [[nodiscard]] bool is_selected(Object object) const;
    /// True for a runtime's device that the input ties to no card. It is most likely one of the GPUs over again.
    [[nodiscard]] bool leaves_out_as_double(Object device) const;

    /// Records that a part is the innermost one around these CPUs.
    void cover(const CpuSet& cpus, Part& part);
    /// The innermost part that holds all of these CPUs; the page if there are none.
    [[nodiscard]] Part& innermost(const CpuSet& cpus);
    /// The package, NUMA domain or page in which to draw something that is near these CPUs.
    [[nodiscard]] Part& site_near(const CpuSet& cpus);

    const Topology& topology;
    const RenderOptions& options;
    Figure& figure;
    Marks marks;

private:
    std::vector<std::string> hidden_;
    std::unordered_set<std::uint32_t> selected_;
    std::vector<Part*> part_of_cpu_;
};

/// Packages, caches and cores, and the NUMA nodes among them.
void outline_processors(Outliner& outliner);
/// PCI trees, CXL regions, and devices without a PCI function.
void outline_devices(Outliner& outliner);
/// A bar or a mesh for each set of GPUs that links join. In cells, each GPU of a mesh lists its peers.
void outline_fabrics(Outliner& outliner, Medium medium);
/// Merges the siblings that are identical all the way down.
void fold(Outliner& outliner);
/// Gives every part that has none its words.
void write_captions(const Outliner& outliner);

[[nodiscard]] Tone tone_of(const Topology& topology, Object object);
/// The chipset's functions, idle disk controllers, and OS devices that few would look for.
[[nodiscard]] bool is_clutter(Object device);

}  // namespace topofile::drawing
