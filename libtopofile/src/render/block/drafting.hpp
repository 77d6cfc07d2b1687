#pragma once
#include <map>
#include <set>

#include "render/block/diagram.hpp"
#include "render/figure/outline.hpp"

/// The steps that turn a topology into a diagram. `make_diagram` runs them in this order.
namespace topofile::drawing::block {

/// What the steps share.
struct Draft {
    Outliner& outliner;
    const Economy& economy;
    const Topology& topology = outliner.topology;
    const RenderOptions& options = outliner.options;
    Diagram diagram{};
    /// The tops of the PCI trees, each with the object that says what it is near.
    std::vector<std::pair<Object, Branch>> trees{};
    /// How many of each sort were left out, by the noun for one.
    std::map<std::string, std::size_t> left_out{};
    /// What else was.
    std::vector<std::string> details_left_out{};
    /// The NUMA nodes that are drawn with their GPU or their CXL cards, by index.
    std::set<std::uint32_t> nodes_elsewhere{};

    [[nodiscard]] bool in_cells() const { return options.format == PictureFormat::text; }
    /// True if there are no colours by which the key could name a sort of box.
    [[nodiscard]] bool needs_names() const { return in_cells() || options.theme == Theme::print; }
    /// False if `RenderOptions::only` leaves it out.
    [[nodiscard]] bool is_wanted(Object object) const;
};

/// True if some cores are built with fewer threads than others, which in an input without CPU kinds is all that
/// tells a hybrid processor's cores apart.
[[nodiscard]] bool cores_differ_in_threads(const Topology& topology);

/// Switches, GPUs, NICs and drives.
void draft_devices(Draft& draft);
/// The bars and meshes of GPUs, and the bars of CXL regions.
void draft_fabrics(Draft& draft);
/// Packages with their memory and cores, and the trees below them.
void draft_hosts(Draft& draft);
/// Sorts the devices by product, folds them, and writes their labels and their entries in the key.
void name_devices(Draft& draft);
/// Folds the packages and domains that are alike, and writes their labels and entries.
void name_hosts(Draft& draft);

[[nodiscard]] Diagram make_diagram(Outliner& outliner, const Economy& economy);

}  // namespace topofile::drawing::block
