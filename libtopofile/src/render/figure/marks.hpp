#pragma once
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "model/kinds.hpp"
#include "render/figure/figure.hpp"

namespace topofile::drawing {

/// The overlays, sorted by the object that is drawn for each. The objects of the golden topology that were removed or
/// moved away are ghosts.
class Marks {
public:
    Marks(const Topology& topology, const RenderOptions& options);

    [[nodiscard]] bool is_ghost(Object object) const;
    /// True if it has a note that must be seen, as opposed to a rank's.
    [[nodiscard]] bool singles_out(Object object) const;
    /// An object's notes, which then count as shown.
    [[nodiscard]] std::vector<Note> take(Object object);
    /// The notes that were never taken, each with its object's name.
    [[nodiscard]] std::vector<Note> leftovers() const;

    /// The ghosts of PCI functions and host bridges that hung directly below an object.
    [[nodiscard]] std::span<const Object> ghosts_below(Object object) const;
    /// The ghosts that are no part of the PCI tree.
    [[nodiscard]] std::span<const Object> other_ghosts() const { return other_ghosts_; }
    /// What an object of the golden topology has become.
    [[nodiscard]] std::optional<Object> counterpart(Object golden) const;

private:
    struct Entry {
        Object object;
        std::vector<Note> notes;
        /// By the names of the GPU partitions that they have; by nothing if they have the object itself.
        std::map<std::string, CpuSet> ranks;
        bool shown = false;
    };
    using Key = std::pair<bool, std::uint32_t>;

    [[nodiscard]] Key key_of(Object object) const { return {is_ghost(object), object.index()}; }
    Entry& entry_of(Object drawn) { return entries_.try_emplace(key_of(drawn), Entry{.object = drawn}).first->second; }
    void add(Object object, Tone tone, std::string_view word, std::string_view reason, std::string_view joint = ": ");
    void add_change(const Change& change);
    void add_ghost(Object golden, Tone tone, std::string_view word, std::string_view reason,
                   std::string_view joint = ": ");
    void add_rank(const Rank& rank);

    const Topology& topology_;
    const RenderOptions& options_;
    std::vector<std::optional<Object>> partners_;
    std::map<Key, Entry> entries_;
    std::map<std::uint32_t, std::vector<Object>> pci_ghosts_;
    std::vector<Object> other_ghosts_;
};

}  // namespace topofile::drawing
