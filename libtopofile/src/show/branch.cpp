#include "show/branch.hpp"

#include <algorithm>
#include <array>
#include <fmt/color.h>
#include <fmt/format.h>

#include "model/selector.hpp"
#include "model/twins.hpp"

namespace topofile::outline {
namespace {

constexpr std::size_t most_names = 4;
constexpr std::size_t most_ranges = 12;
/// How many lines back a sibling looks for its twin, which keeps folding linear.
constexpr std::size_t most_sorts = 32;

bool alike(const Branch& one, const Branch& other) {
    const bool same_word = one.numbers.empty() ? other.numbers.empty() : one.label == other.label;
    const auto like_children = [](const Branch& a, const Branch& b) { return a.count == b.count && alike(a, b); };
    return one.foldable && other.foldable && same_word && one.makeup == other.makeup && one.facts == other.facts &&
           std::ranges::equal(one.children, other.children, like_children);
}

void absorb(Branch& into, const Branch& twin) {
    into.numbers |= twin.numbers;
    into.cpus |= twin.cpus;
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

std::string styled(std::string_view text, fmt::text_style style, bool color) {
    return color ? fmt::format(style, "{}", text) : std::string(text);
}

fmt::text_style style_of(Tone tone) {
    using enum fmt::terminal_color;
    constexpr std::array colors{blue, magenta, green, cyan, yellow, bright_magenta};
    return tone == Tone::plain ? fmt::text_style(fmt::emphasis::bold)
                               : fmt::fg(colors.at(static_cast<std::size_t>(tone) - 1)) | fmt::emphasis::bold;
}

struct Printer {
    bool color = false;
    std::string out;

    void line(const Branch& branch, const Branch* parent, bool parent_repeats) {
        out += styled(label_of(branch), style_of(branch.tone), color);
        if (branch.count > 1) {
            out += fmt::format(" ×{}{}", branch.count, parent_repeats ? " each" : "");
        }
        if (!branch.facts.empty()) {
            out += fmt::format("  {}", fmt::join(branch.facts, ", "));
        }
        if (!branch.names.empty()) {
            out += "  " + faint(names_of(branch.names), color);
        }
        if (!branch.cpus.empty() && (parent == nullptr || parent->cpus != branch.cpus)) {
            out += "  " + faint("cpus " + cpu_list(branch.cpus), color);
        }
        out += '\n';
    }

    void below(const Branch& parent, const std::string& margin, bool repeats) {
        for (const Branch& child : parent.children) {
            const bool last = &child == &parent.children.back();
            out += faint(margin + (last ? "└─ " : "├─ "), color);
            line(child, &parent, repeats);
            below(child, margin + (last ? "   " : "│  "), repeats || child.count > 1);
        }
    }
};

}  // namespace

void Branch::say(std::string fact) {
    if (!fact.empty()) {
        facts.push_back(std::move(fact));
    }
}

Branch branch_for(Object object, Tone tone) {
    Branch branch{.tone = tone, .makeup = makeup_of(object), .cpus = object.cpus()};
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

void fold(std::vector<Branch>& siblings) {
    std::vector<Branch> folded;
    for (Branch& branch : siblings) {
        fold(branch.children);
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

std::string print(const std::vector<Branch>& roots, bool color) {
    Printer printer{.color = color};
    for (const Branch& root : roots) {
        printer.line(root, nullptr, false);
        printer.below(root, "", root.count > 1);
    }
    return std::move(printer.out);
}

std::string bold(std::string_view text, bool color) { return styled(text, fmt::emphasis::bold, color); }

std::string faint(std::string_view text, bool color) { return styled(text, fmt::emphasis::faint, color); }

}  // namespace topofile::outline
