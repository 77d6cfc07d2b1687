#include "render/figure/marks.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <topofile/diff.hpp>

#include "base/text.hpp"
#include "diff/change_report.hpp"
#include "model/affinity.hpp"
#include "model/selector.hpp"
#include "model/sources.hpp"
#include "model/twins.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing {
namespace {

Tone tone_of(Severity severity) {
    return severity == Severity::error ? Tone::error : severity == Severity::warning ? Tone::warning : Tone::info;
}

std::string moved_how(const Change& change) {
    if (change.attribute == "numa_node") {
        return fmt::format("from numa:{} to numa:{}", change.old_value.value_or(""), change.new_value.value_or(""));
    }
    return change.attribute.empty() ? "" : change.brief;
}

}  // namespace

Object drawn_as(Object object) {
    if (const auto start = object.kind() == Kind::link ? follow(object, attr::from) : std::nullopt;
        start && start->kind() != Kind::link && kinds::hardware.contains(start->kind())) {
        return drawn_as(*start);
    }
    return is_piece(object) ? drawn_as(*object.parent()) : object;
}

Marks::Marks(const Topology& topology, const RenderOptions& options)
    : topology_(topology), options_(options), partners_(options.partners) {
    if (options.golden &&
        (partners_.size() != options.golden->objects().size() || partners_.front() != topology.machine())) {
        partners_ = diff(*options.golden, topology).partners;
    }
    for (const Change& change : options.changes) {
        add_change(change);
    }
    for (const Finding& finding : options.findings) {
        const Tone tone = tone_of(finding.severity);
        const std::string& reason = finding.brief.empty() ? finding.message : finding.brief;
        add(topology.find(finding.object).value_or(topology.machine()), tone, legend_name(tone),
            finding.rule.empty() ? reason : fmt::format("{} [{}]", reason, finding.rule));
    }
    for (const Object object : options.highlights) {
        add(object, Tone::highlight, "Highlighted", "");
    }
    for (const Rank& rank : options.plan) {
        add_rank(rank);
    }
}

void Marks::add(Object object, Tone tone, std::string_view word, std::string_view reason, std::string_view joint) {
    const Object drawn = drawn_as(object);
    std::string text(word);
    if (drawn != object) {
        text += " " + object.selector();
    }
    if ((tone == Tone::warning || tone == Tone::info) && word != legend_name(tone)) {
        // The colour alone must not tell a lesser change from an error.
        text += fmt::format(" ({})", to_lower(legend_name(tone)));
    }
    if (!reason.empty()) {
        text += std::string(joint) + printable(reason);
    }
    std::vector<Note>& notes = entry_of(drawn).notes;
    if (std::ranges::find(notes, text, &Note::text) == notes.end()) {
        notes.push_back({.tone = tone, .text = std::move(text)});
    }
}

void Marks::add_change(const Change& change) {
    const Tone tone = tone_of(change.severity);
    const std::string& told = change.brief.empty() ? change.message : change.brief;
    const std::string reason = told == bare_brief(change.kind) ? "" : told;
    const auto golden = options_.golden ? options_.golden->find(change.object) : std::nullopt;
    if (change.kind == ChangeKind::removed) {
        if (golden) {
            add_ghost(*golden, tone, "Removed", reason);
        } else {
            add(topology_.machine(), tone, "Removed " + printable(change.object), reason);
        }
        return;
    }
    const Object now =
        topology_.find(change.new_object.empty() ? change.object : change.new_object).value_or(topology_.machine());
    const bool moved = change.kind == ChangeKind::moved;
    const bool readdressed = change.attribute.empty() && change.object != now.selector();
    const std::string what = !moved ? reason : readdressed ? "from " + change.object : moved_how(change);
    const bool reads_on = moved && (readdressed || change.attribute == "numa_node");
    const std::string_view word = moved ? "Moved" : change.kind == ChangeKind::added ? "Added" : "Changed";
    add(now, tone, word, what, reads_on ? " " : ": ");
    for (const Related& other : change.related) {
        if (const auto object = other.brief.empty() ? std::nullopt : topology_.find(other.new_object)) {
            add(*object, tone, "Changed", other.brief);
        } else if (const auto lost =
                       golden && other.new_object.empty() ? options_.golden->find(other.object) : std::nullopt;
                   lost && KindSet{Kind::dimm, Kind::numa}.contains(lost->kind())) {
            add_ghost(*lost, tone, "Removed", "");
        }
    }
    // A function whose NUMA node alone changed has left no slot empty.
    if (moved && golden && golden->kind() == Kind::pci && change.attribute.empty()) {
        add_ghost(*golden, tone, "Moved away", "to " + now.selector(), " ");
    }
}

void Marks::add_ghost(Object golden, Tone tone, std::string_view word, std::string_view reason,
                      std::string_view joint) {
    const Object drawn = drawn_as(golden);
    if (drawn != golden || golden.kind() == Kind::machine) {
        // Only a piece of a box is gone, so the box that is left says so.
        add(counterpart(drawn).value_or(topology_.machine()), tone, fmt::format("{} {}", word, golden.selector()),
            reason, joint);
        return;
    }
    const bool known = entries_.contains(key_of(golden));
    add(golden, tone, word, reason, joint);
    if (known) {
        return;
    }
    if (!kinds::pci_tree.contains(golden.kind())) {
        other_ghosts_.push_back(golden);
        return;
    }
    for (Object above = *golden.parent();; above = *above.parent()) {
        if (entries_.contains(key_of(above)) && !counterpart(above)) {
            return;  // It is drawn with the ghost that holds it.
        }
        if (const auto anchor = counterpart(above)) {
            pci_ghosts_[anchor->index()].push_back(golden);
            return;
        }
    }
}

void Marks::add_rank(const Rank& rank) {
    for (const std::uint32_t id : rank.cpus) {
        if (const auto cpu = find_cpu(topology_.machine(), id)) {
            entry_of(drawn_as(*cpu)).ranks[""].add(rank.rank);
        }
    }
    std::map<std::uint32_t, std::vector<std::string>> partitions_by_device;
    for (const auto* devices : {&rank.gpus, &rank.nics}) {
        for (const Object device : *devices) {
            const Object drawn = drawn_as(device);
            std::vector<std::string>& partitions = partitions_by_device[drawn.index()];
            if (drawn != device) {
                partitions.push_back(device.selector());
            }
        }
    }
    for (const auto& [index, partitions] : partitions_by_device) {
        entry_of(topology_.objects()[index]).ranks[os_name_list(partitions)].add(rank.rank);
    }
}

std::optional<Object> Marks::counterpart(Object golden) const {
    // Invented host bridges have no partners, but each stands for its NUMA node in every file.
    return golden.kind() == Kind::host_bridge && is_invented(golden) ? topology_.find(golden.selector())
                                                                     : partners_[golden.index()];
}

bool Marks::is_ghost(Object object) const { return options_.golden && machine_of(object) != topology_.machine(); }

bool Marks::singles_out(Object object) const {
    const auto entry = entries_.find(key_of(object));
    return entry != entries_.end() && !entry->second.notes.empty();
}

std::vector<Note> Marks::take(Object object) {
    const auto entry = entries_.find(key_of(object));
    if (entry == entries_.end()) {
        return {};
    }
    entry->second.shown = true;
    std::vector<Note> notes = entry->second.notes;
    std::vector<std::pair<std::string, CpuSet>> shares(entry->second.ranks.begin(), entry->second.ranks.end());
    std::ranges::stable_sort(shares, {}, [](const auto& share) { return share.second.first(); });
    for (const auto& [partitions, ranks] : shares) {
        notes.push_back({.tone = Tone::rank,
                         .text = fmt::format("{} {}{}{}", ranks.size() == 1 ? "Rank" : "Ranks", number_list(ranks),
                                             partitions.empty() ? "" : ": ", partitions),
                         .ranks = ranks});
    }
    return notes;
}

std::vector<Note> Marks::leftovers() const {
    std::vector<Note> notes;
    for (const auto& [key, entry] : entries_) {
        for (const Note& note : entry.notes) {
            if (!entry.shown) {
                notes.push_back(
                    {.tone = note.tone, .text = fmt::format("{} · {}", entry.object.selector(), note.text)});
            }
        }
    }
    return notes;
}

std::span<const Object> Marks::ghosts_below(Object object) const {
    const auto found = is_ghost(object) ? pci_ghosts_.end() : pci_ghosts_.find(object.index());
    return found == pci_ghosts_.end() ? std::span<const Object>() : found->second;
}

}  // namespace topofile::drawing
