#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <utility>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "diff/report/comparison.hpp"
#include "diff/report/wording.hpp"
#include "model/describe.hpp"
#include "model/pcie_link.hpp"
#include "model/selector.hpp"
#include "model/slots.hpp"
#include "model/sources.hpp"
#include "model/values.hpp"

namespace topofile::diffing {
namespace {

bool holds_any(const Topology& topology, KindSet wanted) {
    return std::ranges::any_of(kind_table(), [&](const KindSpec& spec) {
        return wanted.contains(spec.kind) && !topology.all(spec.kind).empty();
    });
}

/// Release 1.0 left every sleeping device's link unread.
bool read_only_by_the_newer(Object unread, Object partner) {
    return unread.get(attr::topic) == "pci_link" && unread.get(attr::reason) == was_suspended &&
           reader_version_of(unread) == 0 && reader_version_of(partner) > 0 && partner.get(attr::suspended) == true &&
           !is_unread(partner, "pci_link");
}

/// True if the other side knows what this `unread` object says was not read.
bool known_opposite(const Matching& matching, Object unread, const Topic& topic) {
    const auto partner = matching.partner(*unread.parent());
    if (unread.get(attr::reason) == timed_out && topic.name != "nvidia_smi") {
        return true;
    }
    // An empty port sleeps whenever it likes, and has no link to compare.
    if (!partner || read_only_by_the_newer(unread, *partner) || since_of(unread) > reader_version_of(*partner) ||
        lacks_topic(*partner, topic.name) || (is_bridge(*partner) && endpoints_in(*partner).empty())) {
        return false;
    }
    const Topology& others = matching.topology(matching.side_of(*partner));
    if (topic.name == "nvidia_smi" || topic.part_of == "nvidia_smi") {
        const auto knows = [&](Object gpu) {
            return has_nvml_view(gpu) && !is_unread(gpu, topic.name) &&
                   (topic.name != "mig" || gpu.get(attr::mig) == true);
        };
        return partner->kind() == Kind::pci ? knows(*partner) : std::ranges::any_of(others.gpus(), knows);
    }
    if (topic.name == "kfd") {
        return std::ranges::any_of(others.all(Kind::compute),
                                   [](Object view) { return view.get(attr::runtime) == "rsmi"; });
    }
    // A report lacks so much that only what the other side has is worth a word.
    const bool of_objects = is_reported(unread) && std::ranges::any_of(kind_table(), [&](const KindSpec& spec) {
                                return topic.hides.contains(spec.kind);
                            });
    return (sees(*partner, Sight::all_devices) && !of_objects) || holds_any(others, topic.hides);
}

/// What a capture lacks without saying why, as after a garbled file, although the other capture has it.
std::string gaps_on(const Matching& matching, Side side) {
    const auto lacks = [&](Object object, Key<std::uint64_t> key) {
        const auto partner = matching.partner(object);
        return partner && !object.get(key) && partner->get(key) && sees(object, Sight::all_devices) &&
               sees(*partner, Sight::all_devices);
    };
    std::vector<std::string> gaps;
    for (const Object node : matching.all(Kind::numa)[side]) {
        if (lacks(node, attr::memory) && !is_unread(*node.parent(), "numa") && !is_reported(node)) {
            gaps.push_back("memory of " + node.selector());
        }
    }
    for (const Object function : matching.all(Kind::pci)[side]) {
        if (lacks(function, attr::link_width) && is_endpoint(function) && !is_virtual_function(function) &&
            !link_of(function).width.trained && !lacks_topic(function, "pci_link") &&
            !is_unread(matching.topology(side).machine(), "pci_link")) {
            gaps.push_back("link of " + function.selector());
        }
    }
    if (std::ranges::any_of(matching.all(Kind::link)[side],
                            [&](Object link) { return lacks(link, attr::bandwidth); })) {
        gaps.emplace_back("the speed of links between GPUs");
    }
    return list_of(gaps, 4);
}

/// `memory modules, serial numbers (not root); PCIe links of pci:0000:33:00.0 (suspended)`
std::string unread_on(const Matching& matching, Side side, bool by_nature) {
    std::map<std::string_view, std::map<const Topic*, std::vector<std::string>>> by_reason;
    for (const Object unread : matching.topology(side).all(Kind::unread)) {
        const Topic* const topic = topic_of(unread);
        // `functions_left_out` names what these hide.
        const bool named_apart =
            topic == nullptr || topic->name == "pci_end" || topic->name == "pci_below" || topic->name == "pci_rest";
        if (!named_apart && (unread.get(attr::reason) == not_in_report) == by_nature &&
            known_opposite(matching, unread, *topic)) {
            auto& objects = by_reason[unread.get(attr::reason).value_or("no reason given")][topic];
            if (const Object holder = *unread.parent(); holder.kind() != Kind::machine) {
                objects.push_back(holder.selector());
            }
        }
    }
    std::vector<std::string> clauses;
    for (const auto& [reason, found] : by_reason) {
        std::vector<std::string> parts;
        for (const auto& [topic, objects] : found) {
            parts.push_back(std::string(topic->words) + (objects.empty() ? "" : " of " + list_of(objects, 3)));
        }
        clauses.push_back(fmt::format("{} ({})", fmt::join(parts, ", "), reason));
    }
    if (const std::string gaps = by_nature ? "" : gaps_on(matching, side); !gaps.empty()) {
        clauses.push_back(gaps + " (no value)");
    }
    return fmt::to_string(fmt::join(clauses, "; "));
}

/// The functions that an excerpt lacks, or that would come after the end of a listing.
std::string functions_left_out(const Match& match, Side side) {
    const Object machine = match.topology(side).machine();
    const bool is_excerpt = is_unread(machine, "pci_rest");
    if (!is_excerpt && !is_unread(machine, "pci_end")) {
        return "";
    }
    std::vector<std::string> cards;
    std::vector<std::string> others;
    for (const Object function : match.all(Kind::pci)[opposite(side)]) {
        if (!match.paired(function) && !match.is_missed(function) && is_endpoint(function) && !is_link_end(function) &&
            !is_stand_in(function)) {
            (role_of(function) != Role::other ? cards : others).push_back(function.selector());
        }
    }
    std::ranges::move(others, std::back_inserter(cards));
    return cards.empty() ? ""
                         : fmt::format("{} ({}; the report {})", count_of(cards.size(), "PCI function"),
                                       list_of(cards, 4), is_excerpt ? "is an excerpt" : "may be cut off");
}

/// The kinds of which a side has none, where that says more about the file than about the machine.
std::vector<std::string> kinds_left_out(const Match& match, Side side) {
    constexpr std::array<std::pair<Kind, std::string_view>, 4> parts{{{Kind::core, "cores"},
                                                                      {Kind::cache, "caches"},
                                                                      {Kind::pci, "PCI devices"},
                                                                      {Kind::net, "network interfaces"}}};
    const Topology& own = match.topology(side);
    const Topology& others = match.topology(opposite(side));
    const bool captured = match.sees(side, Sight::all_devices);
    std::vector<std::string> missing;
    for (const auto& [kind, words] : parts) {
        if (!own.all(kind).empty() || others.all(kind).empty() || match.is_missed(others.all(kind).front())) {
            continue;
        }
        const bool told = is_unread(own.machine(), to_string(kind)) || lacks_topic(own.machine(), "pci_others");
        const bool implied =
            kind == Kind::net && (!captured || own.all(Kind::pci).empty() != others.all(Kind::pci).empty());
        if (captured ? (kind == Kind::pci || kind == Kind::net) && !told && !implied : !implied) {
            missing.emplace_back(words);
        }
    }
    return missing;
}

std::string_view noun_of_part(Object part) {
    const Role role = role_of(part);
    return role == Role::gpu     ? "GPU"
           : role == Role::nic   ? "NIC"
           : role == Role::drive ? "drive"
                                 : noun_for(part.kind());
}

/// The single parts that one side has, and of which the other says nothing either way.
std::vector<std::string> parts_left_out(const Match& match, Side side) {
    constexpr KindSet sought{Kind::numa, Kind::dimm, Kind::pci, Kind::block, Kind::rdma};
    constexpr KindSet sought_of_one_tool =
        sought | KindSet{Kind::net, Kind::port, Kind::cxi, Kind::cxl_memdev, Kind::dax};
    const Topology& others = match.topology(opposite(side));
    std::map<std::string_view, std::vector<std::string>> by_noun;
    for (const Object part : match.sees(side, Sight::all_devices) ? std::span<const Object>() : others.objects()) {
        const auto partner = match.partner(part);
        if (!(match.same_source() ? sought_of_one_tool : sought).contains(part.kind()) ||
            (partner && !is_unlisted_gpu(*partner)) || match.is_missed(part) || is_empty_slot(part)) {
            continue;
        }
        const bool counts = part.kind() != Kind::pci
                                ? match.paired(*part.parent()) && part.get(attr::memory) != 0U
                                : role_of(part) != Role::other && is_endpoint(part) && !is_link_end(part) &&
                                      !is_virtual_function(part) && !match.all(Kind::pci)[side].empty();
        const bool told_otherwise =
            part.kind() == Kind::numa && (match.coverage[side].is_restricted() || !match.redrawn_nodes.golden.empty());
        if (counts && !told_otherwise) {
            by_noun[noun_of_part(part)].push_back(lasting_selector(part));
        }
    }
    std::vector<std::string> missing = mapped(by_noun, [](const auto& entry) {
        return fmt::format("{} ({})", count_of(entry.second.size(), entry.first), list_of(entry.second, 3));
    });
    std::set<std::string> fabrics;
    for (const Object link : others.all(Kind::link)) {
        const auto is_there = [&](Key<std::string> end) {
            const auto found = follow(link, end);
            return found && match.paired(*found) && !is_link_end(*found) && !is_link_end(*match.partner(*found));
        };
        if (!match.paired(link) && is_there(attr::from) &&
            (is_there(attr::to) || !match.same_source() || match.all(Kind::link)[side].empty()) &&
            !(match.is_missed(link) && (match.same_source() || match.all(Kind::link)[side].empty())) &&
            !is_unread(match.topology(side).machine(), "gpu") &&
            !lacks_topic(*match.partner(*follow(link, attr::from)), "nvlink")) {
            fabrics.insert((match.all(Kind::link)[side].empty() ? "" : "some ") + product_name(link) + " connections");
        }
    }
    missing.insert(missing.end(), fabrics.begin(), fabrics.end());
    return missing;
}

}  // namespace

std::vector<Change> not_compared(const Match& match) {
    std::vector<Change> notes;
    for (const Side side : sides) {
        const auto note = [&](Severity severity, std::string_view why, const std::string& what) {
            if (!what.empty()) {
                notes.push_back({.severity = severity,
                                 .object = "machine",
                                 .new_object = "machine",
                                 .attribute = "unread",
                                 .message = fmt::format("not compared: {}, {} {}", what, why,
                                                        side == Side::golden ? "the golden file" : "the input"),
                                 .brief = "not compared: " + what});
            }
        };
        note(Severity::warning, "unread in", unread_on(match, side, false));
        note(Severity::warning, "absent from", functions_left_out(match, side));
        note(Severity::info, "unread in", unread_on(match, side, true));
        std::vector<std::string> absent = kinds_left_out(match, side);
        if (match.sees(side, Sight::all_devices)) {
            note(Severity::warning, "absent from", fmt::to_string(fmt::join(std::exchange(absent, {}), ", ")));
        }
        std::ranges::move(parts_left_out(match, side), std::back_inserter(absent));
        note(Severity::info, "absent from", fmt::to_string(fmt::join(absent, ", ")));
    }
    return notes;
}

std::vector<std::string> never_looked_for(const Match& match) {
    const auto version = [&](Side side) { return reader_version_of(match.topology(side).machine()); };
    const Side older = version(Side::golden) < version(Side::other) ? Side::golden : Side::other;
    if (version(Side::golden) == version(Side::other) || !match.same_source()) {
        return {};
    }
    std::set<std::string> names;
    for (const Object object : match.topology(opposite(older)).objects()) {
        const auto partner = match.partner(object);
        if (!partner && object.kind() != Kind::unread && since_of(object) > version(older)) {
            names.emplace(element_name(object));
        }
        const auto missed_link = [&](Object child) { return read_only_by_the_newer(child, object); };
        if (partner && object.get(attr::suspended) == true && std::ranges::any_of(partner->children(), missed_link)) {
            names.emplace("link_width");
        }
        for (const Slot& slot : partner ? slots_of(object) : std::span<const Slot>()) {
            const AttributeSpec& spec = spec_of(slot.id);
            if (spec.since > version(older) && (spec.change != Weight::none || spec.judge) &&
                !value_of(*partner, slot.id)) {
                names.emplace(spec.name);
            }
        }
    }
    return {names.begin(), names.end()};
}

}  // namespace topofile::diffing
