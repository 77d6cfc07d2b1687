#include "fleet/change_tally.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "fleet/fault_list.hpp"
#include "model/describe.hpp"

namespace topofile::fleet {
namespace {

/// One change in one object, and the groups that have it.
struct Piece {
    Change change;
    std::string part;
    /// Rising.
    std::vector<std::size_t> groups;
    /// On some node, the diff took it to have one cause with the same change in other objects.
    bool has_fellows = false;
};

/// The diff folds equal changes of several objects into one. Which objects those are differs from node to node, so
/// they are counted apart.
std::vector<Change> unfolded(const Change& whole, const Topology& reference) {
    std::vector<Change> pieces{whole};
    pieces.front().related.clear();
    for (const Related& other : whole.related) {
        if (whole.kind != ChangeKind::changed || other.brief != whole.brief || !reference.find(other.object)) {
            pieces.back().related.push_back(other);
            continue;
        }
        Change piece{.kind = whole.kind,
                     .severity = whole.severity,
                     .object = other.object,
                     .new_object = other.new_object,
                     .attribute = whole.attribute,
                     .old_value = whole.old_value,
                     .new_value = whole.new_value,
                     .brief = whole.brief,
                     .location = location_of(reference.at(other.object))};
        piece.location.serial.clear();
        pieces.push_back(std::move(piece));
    }
    for (Change& piece : pieces.size() > 1 ? std::span(pieces) : std::span<Change>()) {
        const auto object = reference.find(piece.object);
        piece.message = (object && object->parent() ? describe(*object) + ": " : "") + piece.brief;
    }
    return pieces;
}

std::string part_of(const Change& change, const Topology& reference) {
    // The selector of what was added is the node's own.
    const auto object = change.kind == ChangeKind::added ? std::nullopt : reference.find(change.object);
    const bool names_slot = change.location.slot.empty() || (object && !location_of(*object).slot.empty());
    const std::string name = object ? part_label(*object) : change.object;
    return names_slot || change.object.starts_with("slot:")
               ? name
               : fmt::format("{} ({})", name, slot_phrase(change.location.slot));
}

/// Gives the same words to losses of memory that differ only by jitter.
class MemoryWording {
public:
    explicit MemoryWording(MemoryTolerance tolerance) : tolerance_(tolerance) {}

    const std::string& brief_of(const Change& change) {
        const auto from = parse_unsigned(change.old_value.value_or(""));
        const auto to = parse_unsigned(change.new_value.value_or(""));
        if (change.attribute != "memory" || !from || !to) {
            return change.brief;
        }
        std::vector<Known>& known = known_[change.object];
        const Known* const near = row_where(known, [&](const Known& each) {
            return tolerance_.allows(each.from, *from) && tolerance_.allows(each.to, *to);
        });
        return near != nullptr ? near->brief : known.emplace_back(Known{*from, *to, change.brief}).brief;
    }

private:
    struct Known {
        std::uint64_t from = 0;
        std::uint64_t to = 0;
        std::string brief;
    };

    MemoryTolerance tolerance_;
    std::map<std::string, std::vector<Known>> known_;
};

/// The changes of all groups from one reference.
class ReferenceTally {
public:
    ReferenceTally(Topology reference, MemoryWording& memory) : reference_(std::move(reference)), memory_(memory) {}

    [[nodiscard]] const Topology& reference() const { return reference_; }

    /// By rising group.
    void add(std::size_t group, const Change& whole) {
        std::vector<Change> parts = unfolded(whole, reference_);
        for (Change& change : parts) {
            if (change.kind == ChangeKind::removed) {
                lost_.emplace(group, change.object);
                std::ranges::for_each(change.related, [&](const Related& with) { lost_.emplace(group, with.object); });
            }
            change.brief = std::string(memory_.brief_of(change));
            std::string part = part_of(change, reference_);
            const auto [place, is_new] =
                places_.try_emplace(std::tuple(change.severity, change.object, part, change.brief), pieces_.size());
            if (is_new) {
                pieces_.push_back({.change = std::move(change), .part = std::move(part)});
            }
            Piece& piece = pieces_[place->second];
            piece.has_fellows = piece.has_fellows || parts.size() > 1;
            if (piece.groups.empty() || piece.groups.back() != group) {
                piece.groups.push_back(group);
            }
        }
    }

    /// Each list is one line of the report.
    [[nodiscard]] std::vector<std::vector<const Piece*>> lines() const {
        std::vector<const Piece*> widest_first = mapped(pieces_, [](const Piece& piece) { return &piece; });
        std::ranges::stable_sort(widest_first, std::greater(), [](const Piece* each) { return each->groups.size(); });
        std::vector<std::vector<const Piece*>> lines;
        std::map<std::pair<Severity, std::string_view>, std::vector<std::size_t>> open;
        for (const Piece* piece : widest_first) {
            if (!piece->has_fellows) {
                lines.push_back({piece});
                continue;
            }
            std::vector<std::size_t>& alike = open[{piece->change.severity, piece->change.brief}];
            const std::size_t* const line =
                row_where(alike, [&](std::size_t each) { return goes_with(*piece, *lines[each].front()); });
            if (line != nullptr) {
                lines[*line].push_back(piece);
            } else {
                alike.push_back(lines.size());
                lines.push_back({piece});
            }
        }
        return lines;
    }

private:
    /// A node that lost a card is still part of the roll-out that its other cards got.
    [[nodiscard]] bool goes_with(const Piece& piece, const Piece& lead) const {
        return std::ranges::includes(lead.groups, piece.groups) &&
               std::ranges::all_of(lead.groups, [&](std::size_t group) {
                   return std::ranges::binary_search(piece.groups, group) ||
                          lost_.contains({group, piece.change.object});
               });
    }

    Topology reference_;
    MemoryWording& memory_;
    std::vector<Piece> pieces_;
    std::map<std::tuple<Severity, std::string, std::string, std::string>, std::size_t> places_;
    /// Each group with the objects that it lacks.
    std::set<std::pair<std::size_t, std::string>> lost_;
};

FleetChange change_of(const std::vector<const Piece*>& line) {
    const Piece& lead = *line.front();
    FleetChange result{.change = lead.change, .headline = headline_of(lead.part, line.size() - 1, lead.change.brief)};
    std::vector<std::string> others;
    for (const Piece* piece : std::span(line).subspan(1)) {
        const Change& change = piece->change;
        others.push_back(change.object);
        result.change.related.push_back({change.object, change.new_object, change.brief});
        std::ranges::copy(change.related, std::back_inserter(result.change.related));
    }
    result.change.message += others.empty() ? "" : "; likewise " + list_of(others, 7);
    return result;
}

}  // namespace

std::size_t reference_of(const Sorting& sorting, std::size_t group) {
    while (const auto against = sorting.explanations[group].against) {
        group = *against;
    }
    return group;
}

std::vector<FleetChange> tally_changes(const Sorting& sorting, const NodeList& all, const DiffOptions& rules,
                                       Workers& workers) {
    const std::vector<Group>& groups = sorting.groups;
    const std::vector<Explanation>& explanations = sorting.explanations;
    MemoryWording memory(rules.memory_tolerance);
    std::map<std::size_t, ReferenceTally> tallies;
    std::vector<std::size_t> indirect;
    for (std::size_t group = 0; group < groups.size(); ++group) {
        const std::size_t reference = reference_of(sorting, group);
        if (reference != group && !tallies.contains(reference)) {
            tallies.try_emplace(reference, all.open(*groups[reference].sample), memory);
        }
        if (reference != group && reference != explanations[group].against) {
            indirect.push_back(group);
        }
    }
    std::vector<std::optional<std::vector<Change>>> direct(groups.size());
    workers.for_each(indirect.size(), [&](std::size_t index) {
        const std::size_t group = indirect[index];
        direct[group] =
            real_changes(tallies.at(reference_of(sorting, group)).reference(), all.open(*groups[group].sample), rules);
    });
    for (std::size_t group = 0; group < groups.size(); ++group) {
        const std::span<const Change> changes = direct[group] ? *direct[group] : explanations[group].changes;
        for (const Change& change : changes.first(explanations[group].of_other_role ? 1 : changes.size())) {
            tallies.at(reference_of(sorting, group)).add(group, change);
        }
        direct[group].reset();
    }

    // Kinds of node share a line where it reads the same.
    std::vector<FleetChange> result;
    std::map<std::pair<Severity, std::string>, std::size_t> places;
    for (const auto& [reference, tally] : tallies) {
        for (const std::vector<const Piece*>& line : tally.lines()) {
            FleetChange change = change_of(line);
            const auto [place, is_new] = places.try_emplace({change.change.severity, change.headline}, result.size());
            if (is_new) {
                result.push_back(std::move(change));
            }
            for (const std::size_t group : line.front()->groups) {
                std::ranges::transform(groups[group].nodes, std::back_inserter(result[place->second].hosts),
                                       &Node::host);
            }
        }
    }
    put_in_order(result, &FleetChange::change);
    return result;
}

}  // namespace topofile::fleet
