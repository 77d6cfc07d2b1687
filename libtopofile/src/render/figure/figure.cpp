#include "render/figure/figure.hpp"

#include <algorithm>
#include <utility>

#include "render/figure/shedding.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing {
namespace {

bool is_selected(const Outliner& outliner, const Part& part) {
    return !part.objects.empty() && outliner.is_selected(part.objects.front());
}

/// Leaves below a part only what was selected, and the way to it. Returns false if that is nothing.
bool keep_selected(const Outliner& outliner, Part& part) {
    // A NUMA node stands for the whole domain that it heads.
    const auto heads_part = [&](const Part* child) {
        return child->band == Band::memory && is_selected(outliner, *child) && part.cpus != nullptr &&
               child->objects.front().cpus() == *part.cpus;
    };
    if (is_selected(outliner, part) || std::ranges::any_of(part.children, heads_part)) {
        return true;
    }
    if (part.band == Band::fabric) {
        return std::ranges::count_if(part.children, [&](const Part* chip) { return is_selected(outliner, *chip); }) > 1;
    }
    bool holds_any = false;
    std::erase_if(part.children, [&](Part* child) {
        const bool selected = keep_selected(outliner, *child);
        holds_any = holds_any || selected;
        return !selected && (child->band != Band::memory || part.form == Form::page);
    });
    return holds_any;
}

void take_notes(Marks& marks, Part& part) {
    if (!part.objects.empty() && part.band != Band::fabric) {
        part.caption.notes = marks.take(part.objects.front());
    }
    for (Part* child : part.children) {
        take_notes(marks, *child);
    }
}

void set_arrows(Figure& figure) {
    for (Part& part : figure.parts) {
        for (Note& note : part.caption.notes) {
            note.text = with_arrows(std::move(note.text));
        }
    }
}

/// Gathers the children of each box into one pack for each band.
void pack_bands(Figure& figure, Part& part) {
    for (Part* child : part.children) {
        pack_bands(figure, *child);
    }
    if (part.form == Form::hub || part.form == Form::mesh) {
        return;
    }
    std::vector<Part*> children = std::exchange(part.children, {});
    std::ranges::stable_sort(children, {}, &Part::band);
    for (Part* child : children) {
        if (part.children.empty() || part.children.back()->band != child->band) {
            part.adopt(figure.add({.form = Form::pack, .band = child->band}));
        }
        part.children.back()->adopt(*child);
    }
}

}  // namespace

Figure make_figure(const Topology& topology, const RenderOptions& given, Medium medium, Shedding shedding) {
    const RenderOptions options = options_after(given, shedding);
    Figure figure;
    Outliner outliner(topology, options, figure);
    figure.has_legend = !outliner.hides("legend") && medium == Medium::pixels;
    outline_processors(outliner);
    outline_devices(outliner);
    outline_fabrics(outliner, medium);
    if (!options.only.empty()) {
        keep_selected(outliner, figure.page());
    }
    take_notes(outliner.marks, figure.page());
    std::ranges::move(outliner.marks.leftovers(), std::back_inserter(figure.page().caption.notes));
    if (medium == Medium::pixels) {
        set_arrows(figure);
    }
    shed_parts(outliner, shedding);
    if (options.fold) {
        fold(outliner);
    }
    write_captions(outliner);
    shed_words(outliner, shedding);
    pack_bands(figure, figure.page());
    return figure;
}

}  // namespace topofile::drawing
