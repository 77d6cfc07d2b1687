#include "show/branch.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <map>

#include "base/text.hpp"
#include "model/selector.hpp"

namespace topofile::outline {
namespace {

constexpr std::size_t most_names = 4;
constexpr std::size_t most_ranges = 12;
constexpr unsigned indent_width = 3;
/// How many lines back a sibling looks for its twin, which keeps folding linear.
constexpr std::size_t most_sorts = 32;

bool alike(const Branch& one, const Branch& other) {
    const bool same_word = one.numbers.empty() ? other.numbers.empty() : one.label == other.label;
    const auto like_children = [](const Branch& a, const Branch& b) {
        // A line for two NUMA nodes would not say which has which drive.
        return a.count == b.count && a.address.empty() && alike(a, b);
    };
    return one.foldable && other.foldable && same_word && one.makeup == other.makeup && one.facts == other.facts &&
           std::ranges::equal(one.children, other.children, like_children);
}

void absorb(Branch& into, const Branch& twin) {
    into.numbers |= twin.numbers;
    into.cpus |= twin.cpus;
    into.objects.insert(into.objects.end(), twin.objects.begin(), twin.objects.end());
    into.slots.insert(into.slots.end(), twin.slots.begin(), twin.slots.end());
    into.last_label = twin.last_label.empty() ? twin.label : twin.last_label;
    into.names.insert(into.names.end(), twin.names.begin(), twin.names.end());
    for (std::size_t index = 0; index < into.children.size(); ++index) {
        absorb(into.children[index], twin.children[index]);
    }
}

std::string label_of(const Branch& branch) {
    if (!branch.numbers.empty()) {
        return branch.label + ':' + branch.numbers.to_string();
    }
    return branch.last_label.empty() ? branch.label : branch.label + " … " + branch.last_label;
}

std::string names_of(const std::vector<std::string>& names) {
    return names.size() > most_names ? fmt::format("{} … {} ({})", names.front(), names.back(), names.size())
                                     : fmt::format("{}", fmt::join(names, ", "));
}

/// Where sockets take turns at the CPU numbers, the whole list would fill many lines.
std::string cpu_list(const CpuSet& cpus) {
    if (cpus.ranges().size() <= most_ranges) {
        return cpus.to_string();
    }
    CpuSet start;
    for (const CpuSet::Range& range : cpus.ranges().first(4)) {
        start.add(range.first, range.last);
    }
    return fmt::format("{},…,{} ({})", start.to_string(), cpus.last(), cpus.size());
}

std::vector<Phrase> phrases_of(const Branch& branch, const Branch* parent, bool parent_repeats) {
    std::vector<Phrase> phrases{{label_of(branch), branch.tone}};
    if (branch.count > 1) {
        phrases.push_back({fmt::format("×{}{}", branch.count, parent_repeats ? " each" : ""), Tone::normal, 1});
    } else if (!branch.address.empty()) {
        phrases.push_back({branch.address, branch.tone});
    }
    std::vector<std::string> facts = branch.facts;
    facts.insert(facts.begin(), branch.measure != nullptr ? branch.measure(branch.objects) : "");
    facts.push_back(slot_phrase(names_of(branch.slots), branch.slots.size() == 1 ? "slot" : "slots"));
    std::erase(facts, "");
    append_list(phrases, facts);
    if (!branch.names.empty()) {
        phrases.push_back({names_of(branch.names), Tone::faint});
    }
    if (!branch.cpus.empty() && (parent == nullptr || parent->cpus != branch.cpus)) {
        phrases.push_back({"cpus " + cpu_list(branch.cpus), Tone::faint});
    }
    return phrases;
}

/// `margin` is that of its children, before their own twig.
void print_branch(const Branch& branch, const Branch* parent, bool parent_repeats, std::string_view twig,
                  const std::string& margin, Lines& lines) {
    lines.add(phrases_of(branch, parent, parent_repeats), twig, margin + (branch.children.empty() ? "  " : "│ "));
    for (const Branch& child : branch.children) {
        const bool last = &child == &branch.children.back();
        print_branch(child, &branch, parent_repeats || branch.count > 1, margin + (last ? "└─ " : "├─ "),
                     margin + (last ? "   " : "│  "), lines);
    }
}

struct DeviceLine {
    Branch* branch = nullptr;
    unsigned margin = 0;
};
/// By their word and their first fact.
using DeviceLines = std::map<std::pair<std::string, std::string>, std::vector<DeviceLine>>;

void gather_devices(std::vector<Branch>& siblings, unsigned margin, DeviceLines& devices) {
    for (Branch& branch : siblings) {
        if (!branch.address.empty() && !branch.facts.empty()) {
            devices[{branch.label, branch.facts.front()}].push_back({&branch, margin});
        }
        gather_devices(branch.children, margin + indent_width, devices);
    }
}

}  // namespace

void Branch::say(std::string fact) {
    if (!fact.empty()) {
        facts.push_back(std::move(fact));
    }
}

Branch branch_for(Object object, Tone tone) {
    Branch branch{.tone = tone, .objects = {object}, .cpus = object.cpus()};
    if (kinds::cpu_tree.contains(object.kind()) || object.kind() == Kind::numa || object.kind() == Kind::dimm) {
        branch.label = selector_word(object);
        branch.numbers.add(selector_number(object));
    } else {
        branch.label = object.selector();
    }
    for (const auto& note : {object.get(attr::alias), object.get(attr::label)}) {
        if (note) {
            branch.say(fmt::format("\"{}\"", *note));
        }
    }
    return branch;
}

void fold(std::vector<Branch>& siblings, const Likeness& likeness) {
    std::vector<Branch> folded;
    for (Branch& branch : siblings) {
        fold(branch.children, likeness);
        branch.makeup = likeness.of(branch.objects.front());
        // Numbers can skip a sibling, but `first … last` cannot.
        const std::size_t reach = std::min(folded.size(), branch.numbers.empty() ? 1 : most_sorts);
        const auto recent = std::span(folded).last(reach);
        const auto twin = std::ranges::find_if(recent, [&](const Branch& other) { return alike(other, branch); });
        if (twin != recent.end()) {
            absorb(*twin, branch);
            ++twin->count;
        } else {
            folded.push_back(std::move(branch));
        }
    }
    siblings = std::move(folded);
}

void print(const std::vector<Branch>& roots, Lines& lines) {
    for (const Branch& root : roots) {
        print_branch(root, nullptr, false, "", "", lines);
    }
}

std::vector<Branch> take_common_facts(std::vector<Branch>& roots, const Lines& lines) {
    DeviceLines devices;
    gather_devices(roots, 0, devices);
    std::vector<Branch> keys;
    for (const auto& entry : devices) {
        const std::vector<DeviceLine>& alike = entry.second;
        const Branch& first = *alike.front().branch;
        const auto fits = [&](DeviceLine line) {
            return lines.fits(phrases_of(*line.branch, nullptr, false), line.margin);
        };
        const auto agrees = [&](DeviceLine line) {
            return !line.branch->facts.empty() && line.branch->facts.front() == first.facts.front();
        };
        Branch key{.tone = first.tone, .label = first.label};
        while (alike.size() > 1 && !std::ranges::all_of(alike, fits) && std::ranges::all_of(alike, agrees)) {
            key.say(first.facts.front());
            for (const DeviceLine line : alike) {
                line.branch->facts.erase(line.branch->facts.begin());
                key.numbers |= line.branch->numbers;
            }
        }
        if (!key.facts.empty()) {
            keys.push_back(std::move(key));
        }
    }
    return keys;
}

}  // namespace topofile::outline
