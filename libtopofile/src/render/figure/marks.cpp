#include "render/figure/marks.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/text.hpp"
#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing {
namespace {

Tone tone_of(Severity severity) {
    return severity == Severity::error ? Tone::error : severity == Severity::warning ? Tone::warning : Tone::info;
}

/// A change's message lists, after its brief and between semicolons, what else happened to the same object.
std::vector<std::string_view> further_clauses(const Change& change) {
    constexpr std::size_t longest_whole = 60;
    const std::size_t brief_at = change.brief.empty() ? std::string::npos : change.message.find(change.brief);
    if (brief_at == std::string::npos) {
        return {};
    }
    const std::string_view rest = std::string_view(change.message).substr(brief_at + change.brief.size());
    std::vector<std::string_view> clauses = split(rest.substr(0, rest.find(", with ")), ';');
    clauses.erase(clauses.begin());
    for (std::string_view& clause : clauses) {
        clause = trim(clause.size() > longest_whole ? clause.substr(0, clause.find(": ")) : clause);
    }
    return clauses;
}

}  // namespace

Object drawn_as(Object object) {
    constexpr KindSet always_own{Kind::machine, Kind::pci, Kind::host_bridge, Kind::cxl_region, Kind::numa, Kind::dimm};
    const Kind kind = object.kind();
    if (always_own.contains(kind)) {
        return object;
    }
    if (const auto start = kind == Kind::link ? follow(object, attr::from) : std::nullopt;
        start && start->kind() != Kind::link && kinds::hardware.contains(start->kind())) {
        return drawn_as(*start);
    }
    const Object parent = *object.parent();
    const bool own = kinds::cpu_tree.contains(kind)
                         ? parent.kind() != Kind::core
                         : kinds::os_devices.contains(kind) && parent.kind() == Kind::machine;
    return own ? object : drawn_as(parent);
}

Marks::Marks(const Topology& topology, const RenderOptions& options) : topology_(topology), options_(options) {
    for (const Change& change : options.changes) {
        const bool has_golden_side = options.golden && change.kind != ChangeKind::added;
        if (const auto golden = has_golden_side ? options.golden->find(change.object) : std::nullopt) {
            fates_[golden->index()] =
                change.kind == ChangeKind::removed ? std::nullopt : topology.find(change.new_object);
        }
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

void Marks::add(Object object, Tone tone, std::string_view word, std::string_view reason) {
    const Object drawn = drawn_as(object);
    std::string text(word);
    if (drawn != object) {
        text += " " + object.selector();
    }
    if ((tone == Tone::warning || tone == Tone::info) && word != legend_name(tone)) {
        // The colour alone must not tell a lesser change from an error.
        text += fmt::format(" ({})", to_lower(legend_name(tone)));
    }
    if (!reason.empty() && reason != to_lower(word) && reason != "missing") {
        const bool reads_on = word.starts_with("Moved") && (reason.starts_with("from ") || reason.starts_with("to "));
        text += (reads_on ? " " : ": ") + printable(reason);
    }
    std::vector<Note>& notes = entry_of(drawn).notes;
    if (std::ranges::find(notes, text, &Note::text) == notes.end()) {
        notes.push_back({.tone = tone, .text = std::move(text)});
    }
}

void Marks::add_change(const Change& change) {
    const Tone tone = tone_of(change.severity);
    const std::string& reason = change.brief.empty() ? change.message : change.brief;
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
    std::string what = moved && change.object != now.selector() ? "from " + change.object : reason;
    if (constexpr std::string_view verb = "moved "; moved && what.starts_with(verb)) {
        what.erase(0, verb.size());
    }
    add(now, tone,
        moved                              ? "Moved"
        : change.kind == ChangeKind::added ? "Added"
                                           : "Changed",
        what + add_side_effects(change));
    // A function whose NUMA node alone changed has left no slot empty.
    if (moved && golden && golden->kind() == Kind::pci && change.attribute.empty()) {
        add_ghost(*golden, tone, "Moved away", "to " + now.selector());
    }
}

std::string Marks::add_side_effects(const Change& change) {
    constexpr std::size_t most_clauses = 4;
    std::string text;
    std::size_t count = 0;
    std::vector<Object> twins;
    for (const std::string_view clause : further_clauses(change)) {
        const std::string_view subject = clause.substr(0, clause.find(' '));
        if (const auto node = subject.starts_with("numa:") ? topology_.find(subject) : std::nullopt) {
            add(*node, tone_of(change.severity), "Changed", trim(clause.substr(subject.size())));
        } else if (const std::vector<Object> named = changed_likewise(clause); !named.empty()) {
            twins = named;
        } else if (++count <= most_clauses) {
            text += fmt::format("; {}", clause);
        }
    }
    text += count > most_clauses ? fmt::format("; and {} more", count - most_clauses) : "";
    for (const Object twin : twins) {
        add(twin, tone_of(change.severity), "Changed", change.brief + text);
    }
    return text;
}

std::vector<Object> Marks::changed_likewise(std::string_view clause) const {
    constexpr std::string_view opening = "likewise ";
    if (!options_.golden || !clause.starts_with(opening)) {
        return {};
    }
    std::vector<Object> objects;
    for (const std::string_view selector : split(clause.substr(opening.size()), ',')) {
        const auto golden = options_.golden->find(trim(selector));
        const auto now = golden ? counterpart(*golden) : std::nullopt;
        if (!now) {
            return {};
        }
        objects.push_back(*now);
    }
    return objects;
}

void Marks::add_ghost(Object golden, Tone tone, std::string_view word, std::string_view reason) {
    const Object drawn = drawn_as(golden);
    if (drawn != golden || golden.kind() == Kind::machine) {
        // Only a piece of a box is gone, so the box that is left says so.
        add(counterpart(drawn).value_or(topology_.machine()), tone, fmt::format("{} {}", word, golden.selector()),
            reason);
        return;
    }
    const bool known = entries_.contains(key_of(golden));
    add(golden, tone, word, reason);
    if (known) {
        return;
    }
    if (!pci_tree.contains(golden.kind())) {
        other_ghosts_.push_back(golden);
        return;
    }
    for (Object above = *golden.parent();; above = *above.parent()) {
        if (const auto fate = fates_.find(above.index()); fate != fates_.end() && !fate->second) {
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
    if (golden.kind() == Kind::machine) {
        return topology_.machine();
    }
    if (const auto fate = fates_.find(golden.index()); fate != fates_.end()) {
        return fate->second;
    }
    if (pci_tree.contains(golden.kind())) {
        return pci_counterpart(golden);
    }
    if (golden.kind() != Kind::core) {
        return topology_.find(golden.selector());
    }
    // A core's number is a position, which shifts when another core goes.
    for (const std::uint32_t id : golden.cpus()) {
        if (const auto cpu = find_cpu(topology_.machine(), id)) {
            return drawn_as(*cpu);
        }
    }
    return std::nullopt;
}

/// Bus numbers may all have shifted, so this goes by the path from the host bridge.
std::optional<Object> Marks::pci_counterpart(Object golden) const {
    if (golden.kind() == Kind::host_bridge) {
        const auto before = options_.golden->all(Kind::host_bridge);
        const auto after = topology_.all(Kind::host_bridge);
        const auto position = static_cast<std::size_t>(std::ranges::find(before, golden) - before.begin());
        return before.size() == after.size() ? after[position] : topology_.find(golden.selector());
    }
    const auto parent = counterpart(*golden.parent());
    if (!parent) {
        return std::nullopt;
    }
    const PciAddress old_address = *golden.get(attr::address);
    for (const Object child : children_of_kind(*parent, Kind::pci)) {
        const PciAddress address = *child.get(attr::address);
        if (address.device == old_address.device && address.function == old_address.function) {
            return child;
        }
    }
    return std::nullopt;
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
                                             partitions.empty() ? "" : ": ", partitions)});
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
