#include <array>
#include <unordered_map>

#include "base/units.hpp"
#include "model/affinity.hpp"
#include "model/values.hpp"
#include "render/figure/outline.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing {
namespace {

/// Numbers, names and places, which tell twins apart without making them different.
bool only_tells_apart(AttributeId attribute) {
    static const auto table = [] {
        std::array<bool, UINT8_MAX + 1> flags{};
        for (const AttributeSpec& spec : attribute_table()) {
            flags[static_cast<std::size_t>(spec.id)] =
                spec.identifying && spec.id != AttributeId::alias && spec.id != AttributeId::label;
        }
        using enum AttributeId;
        for (const AttributeId place : {id, name, address, cpus, local_cpus, numa_node, distances, slot, bank, domain,
                                        bus, secondary_bus, subordinate_bus, iommu_group, firmware_label, suspended}) {
            flags[static_cast<std::size_t>(place)] = true;
        }
        return flags;
    }();
    return table[static_cast<std::size_t>(attribute)];
}

template <class T>
void append_bytes(std::string& key, T value) {
    key.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void append_text(std::string& key, std::string_view text) {
    append_bytes(key, text.size());
    key += text;
}

/// Appends what an object is, together with the pieces that its box stands for.
void append_makeup(std::string& key, Object object) {
    append_bytes(key, object.kind());
    for (const Slot& slot : slots_of(object)) {
        if (only_tells_apart(slot.id)) {
            continue;
        }
        append_bytes(key, slot.id);
        if (const auto* const number = std::get_if<std::uint64_t>(&slot.value); number == nullptr) {
            append_value(key, spec_of(slot.id), slot.value);
            key += '\0';
        } else if (slot.id == AttributeId::memory) {
            // The kernel keeps a little more of one node than of the next.
            append_text(key, format_bytes(*number));
        } else {
            append_bytes(key, *number);
        }
    }
    for (const Object child : object.children()) {
        if (kinds::hardware.contains(child.kind()) && drawn_as(child) != child) {
            append_makeup(key, child);
        }
    }
    key += '\1';
}

void absorb(Part& kept, const Part& twin) {
    kept.objects.insert(kept.objects.end(), twin.objects.begin(), twin.objects.end());
    for (std::size_t index = 0; index < kept.children.size(); ++index) {
        absorb(*kept.children[index], *twin.children[index]);
    }
}

class Folder {
public:
    explicit Folder(const Topology& topology) : topology_(topology) {}

    /// Folds below a part. Returns a number that it shares with its twins, or nullopt if it must stay by itself.
    std::optional<std::size_t> fold(Part& part) {
        bool pinned = part.pinned;
        std::vector<Part*> kept;
        std::vector<std::size_t> sorts;
        std::unordered_map<std::size_t, Part*> first_of_sort;
        for (Part* child : part.children) {
            const auto sort = fold(*child);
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
        describe(part);
        for (std::size_t index = 0; index < sorts.size(); ++index) {
            append_bytes(key_, sorts[index]);
            append_bytes(key_, part.children[index]->copies);
        }
        return sorts_.try_emplace(key_, sorts_.size()).first->second;
    }

private:
    void describe(const Part& part) {
        key_.clear();
        append_bytes(key_, part.tone);
        append_bytes(key_, part.cpus != nullptr ? part.cpus->size() : 0);
        for (const Note& note : part.caption.notes) {
            append_text(key_, note.text);
        }
        if (part.objects.empty()) {
            return;
        }
        const Object object = part.objects.front();
        append_makeup(key_, object);
        if (object.kind() == Kind::numa) {
            append_bytes(key_, object.cpus().size());
        } else if (part.band == Band::io) {
            append_text(key_, link_text(part));
            append_text(key_, locality_text(part));
        } else if (const auto kind = part.children.empty() ? kind_of_core(topology_, object) : std::nullopt) {
            append_bytes(key_, kind->index());
        }
    }

    const Topology& topology_;
    std::string key_;
    std::unordered_map<std::string, std::size_t> sorts_;
};

}  // namespace

void fold(Outliner& outliner) { Folder(outliner.topology).fold(outliner.figure.page()); }

}  // namespace topofile::drawing
