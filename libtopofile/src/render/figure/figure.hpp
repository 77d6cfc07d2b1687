#pragma once
#include <deque>
#include <string>
#include <topofile/render.hpp>
#include <vector>

#include "render/figure/weave.hpp"
#include "render/tone.hpp"
#include "render/typeface.hpp"

/// What a picture shows and says, before anything has a size or a place.
namespace topofile::drawing {

enum class Form : std::uint8_t {
    /// A box with its children inside.
    box,
    /// A box with its children hanging below it on wires.
    hub,
    /// A box with a row of children, and their `weave` below them.
    mesh,
    /// No box: only its children, in rows or columns.
    pack,
    /// No box: the title of the page, and everything else below it.
    page,
};

/// A box stacks its children in this order, one band below the other.
enum class Band : std::uint8_t { memory, compute, io, fabric, modules };

struct Caption {
    std::string title;
    /// Beside the title.
    std::string aside;
    std::vector<std::string> lines;
    /// One small box for each folded core; the text may be empty.
    std::vector<std::string> tiles;
    std::vector<Note> notes;
};

struct Part {
    Form form = Form::box;
    Band band = Band::compute;
    Tone tone = Tone::group;
    /// What it stands for. Folding gathers here the objects of its copies, and of its ancestors' copies.
    std::vector<Object> objects;
    /// How many siblings are folded into it.
    std::size_t copies = 1;
    /// It never folds.
    bool pinned = false;
    /// Its object belongs to the golden topology.
    bool ghost = false;
    /// The CPUs that it holds, if it holds any.
    const CpuSet* cpus = nullptr;

    Caption caption;
    /// The label of the wire from its hub.
    std::string link;

    /// Its place in `Figure::parts`.
    std::size_t index = 0;
    Part* parent = nullptr;
    std::vector<Part*> children;

    /// Of a fabric, whose children are its members.
    std::optional<Weave> weave;

    void adopt(Part& child) {
        child.parent = this;
        children.push_back(&child);
    }
};

struct Figure {
    /// The page comes first. Parts that were folded or left out stay here, but not below the page.
    std::deque<Part> parts;
    bool has_legend = true;

    Part& add(Part part) {
        part.index = parts.size();
        return parts.emplace_back(std::move(part));
    }
    [[nodiscard]] Part& page() { return parts.front(); }
    [[nodiscard]] const Part& page() const { return parts.front(); }
};

/// What a figure does without. Each includes those before it; `twins` folds GPUs and NICs too.
enum class Shedding : std::uint8_t { none, small_caches, addresses, caches, twins, models, drives, cores, switches };

[[nodiscard]] Figure make_figure(const Topology& topology, const RenderOptions& options, Medium medium,
                                 Shedding shedding = Shedding::none);

/// The object whose box stands for this one: a core for its threads and own caches, a PCI function for its OS devices.
[[nodiscard]] Object drawn_as(Object object);

}  // namespace topofile::drawing
