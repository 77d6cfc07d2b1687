#include "diff/match/clues.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_map>

#include "base/lists.hpp"
#include "base/text.hpp"

namespace topofile::diffing {
namespace {

/// The different objects that hold one name.
using Holders = BothSides<std::vector<Object>>;

void add_holder(std::vector<Object>& holders, Object object) {
    if (holders.empty() || holders.back() != object) {
        holders.push_back(object);
    }
}

/// Calls `visit` with the side, each of its objects, and that object itself or anything below it.
void visit_parts(BothSides<Candidates::Group> objects, const std::function<void(Side, Object, Object)>& visit) {
    for (const Side side : sides) {
        for (const Object object : objects[side]) {
            visit(side, object, object);
            for (const Object part : object.descendants()) {
                visit(side, object, part);
            }
        }
    }
}

Candidates::TraitOf by_unanimous_vote(const Match& match, const std::vector<Holders>& names, const ClueScope& scope) {
    std::unordered_map<std::uint32_t, std::set<std::uint32_t>> votes;
    for (const Holders& holders : names) {
        if (holders.golden.size() == 1 && holders.other.size() == 1 &&
            scope(holders.golden.front()) == scope(holders.other.front())) {
            votes[match.serial(holders.golden.front())].insert(match.serial(holders.other.front()));
            votes[match.serial(holders.other.front())].insert(match.serial(holders.golden.front()));
        }
    }
    return [&match, votes = std::move(votes)](Object object) -> std::optional<Trait> {
        const auto own = votes.find(match.serial(object));
        if (own == votes.end() || own->second.size() != 1) {
            return std::nullopt;
        }
        return trait_of(std::min(own->first, *own->second.begin()), std::max(own->first, *own->second.begin()));
    };
}

/// The names that differ only in their last number, such as `mlx5_0` and `mlx5_1`, by that number.
using NameSeries = std::map<std::uint64_t, Holders>;

/// A boot counts devices off without gaps, so a number that one side skips shows that the others kept theirs.
bool kept_its_numbers(const NameSeries& series, const ClueScope& scope) {
    bool skipped = false;
    bool kept = false;
    for (const auto& [number, holders] : series) {
        if (holders.golden.empty() || holders.other.empty()) {
            skipped = true;
        } else if (scope(holders.golden.front()) != scope(holders.other.front())) {
            return false;  // They were dealt out in another order.
        } else {
            kept = skipped;
        }
    }
    return kept;
}

/// udev builds these interface names from firmware's slot number or on-board index.
bool is_named_after_slot(std::string_view stem) {
    constexpr std::array<std::string_view, 4> prefixes{"ens", "eno", "ibs", "ibo"};
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return stem.starts_with(prefix); });
}

}  // namespace

Candidates::TraitOf by_firmware_names(const Match& match, BothSides<Candidates::Group> objects,
                                      const ClueScope& scope) {
    std::set<std::string_view> slots;
    visit_parts(objects, [&](Side, Object, Object part) {
        if (const auto slot = part.get(attr::slot)) {
            slots.insert(*slot);
        }
    });
    std::unordered_map<Trait, Holders> by_name;
    visit_parts(objects, [&](Side side, Object object, Object part) {
        if (const auto slot = part.get(attr::slot)) {
            // Linux counts off the slots that firmware gave one name: 0, 0-1, 0-2.
            const std::string_view stem = slot->substr(0, slot->rfind('-'));
            add_holder(by_name[trait_of(slots.contains(stem) ? stem : *slot, scope(object))][side], object);
        }
        if (const auto label = part.get(attr::firmware_label)) {
            add_holder(by_name[trait_of(scope(object), *label)][side], object);
        }
    });
    return by_unanimous_vote(match, mapped(by_name, [](auto& entry) { return std::move(entry.second); }), scope);
}

Candidates::TraitOf by_lasting_os_names(const Match& match, BothSides<Candidates::Group> objects,
                                        const ClueScope& scope) {
    std::map<std::string_view, NameSeries> by_stem;
    visit_parts(objects, [&](Side side, Object object, Object part) {
        const std::string_view name = kinds::os_devices.contains(part.kind()) ? part.get(attr::name).value_or("") : "";
        const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
        // The firmware's framebuffer takes card0 on some boots and not on others.
        if (const auto number = parse_unsigned(name.substr(stem.size())); number && stem != "card") {
            add_holder(by_stem[stem][*number][side], object);
        }
    });
    std::vector<Holders> names;
    for (auto& [stem, series] : by_stem) {
        if (is_named_after_slot(stem) || kept_its_numbers(series, scope)) {
            for (auto& [number, holders] : series) {
                names.push_back(std::move(holders));
            }
        }
    }
    return by_unanimous_vote(match, names, scope);
}

}  // namespace topofile::diffing
