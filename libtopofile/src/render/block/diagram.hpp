#pragma once
#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "render/figure/weave.hpp"
#include "render/scene.hpp"

/// What the block view shows and says. Its layout fills in the rectangles.
namespace topofile::drawing::block {

/// How much is said, and how closely it is set. Each flag makes the picture smaller.
struct Economy {
    /// Stacks up to three NICs and drives where they would stand side by side.
    bool stacked = false;
    bool stacked_deep = false;
    /// Less space from side to side, and from top to bottom.
    bool tight = false;
    bool low = false;
    /// Breaks the labels of boxes into more lines.
    bool narrow_words = false;
    /// Gives the sort of a NIC or a drive, and not its name.
    bool terse = false;
    /// Twins may differ in width.
    bool uneven = false;
    /// Breaks the row of packages.
    bool wrapped = false;
    bool whole_domains = false;
    bool folded_sites = false;
    bool folded_pairs = false;
    bool short_key = false;
    bool few_marks = false;
    bool no_domains = false;
    bool one_switch_level = false;
    bool no_drives = false;
    bool no_meshes = false;
    bool only_gpus = false;
};

using Lines = std::vector<std::string>;

/// From the fullest, which is used only where there happens to be room, to the narrowest.
using Wordings = std::array<Lines, 4>;

[[nodiscard]] inline Wordings always(const Lines& lines) { return {lines, lines, lines, lines}; }

/// What one rank has of a box.
struct Share {
    std::uint32_t rank = 0;
    /// `cores 0-5`, unless it has them all.
    std::string part{};
};

/// One box.
struct Face {
    Tone tone = Tone::package;
    std::vector<Object> objects{};
    bool ghost = false;
    Wordings wordings{};
    std::vector<Note> notes{};
    /// Under which its marks are listed: `A, C`.
    std::string letters{};
    std::vector<Share> shares{};
    /// The NUMA node that a GPU's memory is.
    std::optional<Object> memory{};

    Rect rect{};
    /// Which of its wordings is written.
    std::size_t wording = 1;

    [[nodiscard]] bool is_marked() const {
        return std::ranges::any_of(notes, [](const Note& note) { return note.tone != Tone::rank; });
    }
};

/// The wire that leads to a box.
struct Lead {
    /// `Gen5 x16`; empty if it is unknown.
    std::string speed{};
    double bytes_per_s = 0;
    /// It is a GPU's own link to its CPU, and not PCIe.
    bool of_fabric = false;
    int width = 2;
};

enum class Shape : std::uint8_t {
    /// In the lowest row, above its fabric: a GPU, or a card of a CXL region.
    end,
    /// A switch.
    hub,
    /// Between the two.
    leaf,
};

struct Branch {
    Shape shape = Shape::leaf;
    Face face;
    Lead lead{};
    std::vector<Branch> below{};
    /// How many cards are folded into it.
    std::size_t copies = 1;
    /// Its place among the products that the key names.
    std::size_t product = 0;
    /// What tells it from the others of its product.
    Lines differences{};
};

enum class Level : std::uint8_t { cores, domain, host };

/// A place that wires start at. A host is a package or, without those, a NUMA domain.
struct Site {
    Level level = Level::host;
    Face face;
    CpuSet cpus{};
    /// Its own NUMA node, which is all that says where a device is if the input lists no CPUs.
    std::optional<Object> node{};
    std::vector<Face> memories{};
    std::vector<Site> inner{};
    std::vector<Branch> branches{};
    std::size_t copies = 1;
};

/// Memory that several hosts are equally near.
struct SharedMemory {
    Face face;
    CpuSet cpus;
};

enum class Swatch : std::uint8_t { box, ghost, wire, fabric_wire, mesh };

struct KeyEntry {
    Swatch swatch = Swatch::box;
    Tone tone = Tone::package;
    std::string text;
    int wire_width = 2;
};

struct ListedMark {
    std::string letter;
    Note note;
};

struct Diagram {
    std::string title;
    std::string summary;
    /// The marks on the machine as a whole.
    std::vector<Note> notes;
    std::vector<Site> hosts;
    /// The machine has just two.
    bool joins_packages = false;
    std::vector<SharedMemory> shared;
    /// The NUMA nodes that are near no CPUs.
    std::vector<Face> far_memories;
    /// Below all hosts, where no device is nearer to one than to another.
    std::optional<Site> bus;
    std::vector<Weave> fabrics;
    std::vector<ListedMark> marks;
    std::vector<KeyEntry> key;
    std::vector<std::string> footnotes;
};

/// Calls `visit` for every site, outer ones first.
template <class Sites, class Visit>
void each_site(Sites& sites, const Visit& visit) {
    for (auto& site : sites) {
        visit(site);
        each_site(site.inner, visit);
    }
}

/// Calls `visit` for every branch, upper ones first.
template <class Branches, class Visit>
void each_branch(Branches& branches, const Visit& visit) {
    for (auto& branch : branches) {
        visit(branch);
        each_branch(branch.below, visit);
    }
}

/// In the order in which the picture is read.
[[nodiscard]] std::vector<Branch*> all_branches(Diagram& diagram);

}  // namespace topofile::drawing::block
