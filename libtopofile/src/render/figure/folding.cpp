#include <unordered_map>

#include "base/hash.hpp"
#include "model/likeness.hpp"
#include "render/figure/outline.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing {
namespace {

void absorb(Part& kept, const Part& twin) {
    kept.objects.insert(kept.objects.end(), twin.objects.begin(), twin.objects.end());
    for (std::size_t index = 0; index < kept.children.size(); ++index) {
        absorb(*kept.children[index], *twin.children[index]);
    }
}

/// All that a part would show, apart from its children and what tells it from its twins.
std::uint64_t looks_of(const Part& part, const Likeness& likeness) {
    std::uint64_t hash = mix(mix(0, part.tone), part.cpus != nullptr ? part.cpus->size() : 0);
    for (const Note& note : part.caption.notes) {
        hash = mix(hash, note.text);
    }
    if (part.objects.empty()) {
        return hash;
    }
    const Object object = part.objects.front();
    hash = mix(hash, likeness.of(object));
    if (object.kind() == Kind::numa) {
        return mix(hash, object.cpus().size());
    }
    if (part.band == Band::io) {
        return mix(mix(hash, link_text(part)), locality_text(part));
    }
    return hash;
}

/// Returns a hash that the part shares with its twins, or nullopt if it must stay by itself.
std::optional<std::uint64_t> fold_below(Part& part, const Likeness& likeness) {
    bool pinned = part.pinned;
    std::vector<Part*> kept;
    std::vector<std::uint64_t> sorts;
    std::unordered_map<std::uint64_t, Part*> first_of_sort;
    for (Part* child : part.children) {
        const auto sort = fold_below(*child, likeness);
        pinned = pinned || !sort;
        Part* const first = sort ? first_of_sort.try_emplace(*sort, child).first->second : child;
        if (first == child) {
            kept.push_back(child);
            sorts.push_back(sort.value_or(0));
        } else {
            absorb(*first, *child);
            ++first->copies;
        }
    }
    part.children = std::move(kept);
    if (pinned) {
        return std::nullopt;
    }
    std::uint64_t hash = looks_of(part, likeness);
    for (std::size_t index = 0; index < sorts.size(); ++index) {
        hash = mix(mix(hash, sorts[index]), part.children[index]->copies);
    }
    return hash;
}

}  // namespace

void fold(Outliner& outliner) { fold_below(outliner.figure.page(), Likeness(outliner.topology)); }

}  // namespace topofile::drawing
