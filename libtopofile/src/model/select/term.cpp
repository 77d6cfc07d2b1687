#include "model/select/term.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <topofile/diagnostics.hpp>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "model/affinity.hpp"
#include "model/select/properties.hpp"
#include "model/selector.hpp"

namespace topofile {
namespace {

using Objects = std::vector<Object>;
constexpr std::uint64_t open_end = UINT64_MAX;

[[noreturn]] void refuse_term(std::string_view text, std::string_view why) {
    throw Error(ErrorCode::bad_selector, fmt::format("{}: {}", in_quotes(text), why));
}

struct Span {
    std::uint64_t first = 0;
    std::uint64_t last = open_end;
};

/// Reads `3`, `0-3` or `4-`.
std::optional<Span> parse_span(std::string_view text) {
    const std::vector<std::string_view> ends = split(text, '-');
    const auto first = parse_unsigned(ends.front());
    const auto last = ends.size() == 2 && ends.back().empty() ? open_end : parse_unsigned(ends.back());
    return first && last && ends.size() <= 2 ? std::optional(Span{*first, *last}) : std::nullopt;
}

/// One link of a chain such as `package:1.core:0-3[id>4]`.
struct Step {
    /// Without the filter.
    std::string_view head;
    std::string word;
    /// All objects of that word, if the head has the form `word:numbers`.
    std::optional<std::span<const Object>> family;
    /// Empty for all.
    std::vector<Span> spans;
    std::vector<Condition> conditions;
};

Step parse_step(const Topology& topology, std::string_view text, bool strict) {
    Step step{.head = text};
    const std::size_t quoted = text.starts_with('"') ? text.find('"', 1) : 0;
    if (const std::size_t open = text.find('[', quoted); open != std::string_view::npos && text.ends_with(']')) {
        step.head = text.substr(0, open);
        for (const std::string_view piece : cut(text.substr(open + 1, text.size() - open - 2), ",")) {
            if (piece != ",") {
                step.conditions.push_back(strict ? Condition::strict(piece) : Condition(piece));
            }
        }
    }
    if (quoted != 0 && quoted == step.head.size() - 1) {
        step.head = step.head.substr(1, quoted - 1);
        return step;
    }
    const std::size_t colon = step.head.find(':');
    step.word = to_lower(step.head.substr(0, colon));
    const std::string numbers = colon == std::string_view::npos ? "all" : to_lower(step.head.substr(colon + 1));
    for (const std::string_view part : numbers == "all" ? std::vector<std::string_view>{} : split(numbers, ',')) {
        const auto span = parse_span(part);
        if (!span) {
            return step;
        }
        if (span->first > span->last) {
            refuse_term(step.head, "a range goes from the lower number to the higher");
        }
        step.spans.push_back(*span);
    }
    step.family = objects_called(topology, step.word);
    return step;
}

void apply_filter(const Step& step, Objects& objects, Doubts* doubts) {
    if (doubts != nullptr && step.family) {
        for (const Condition& test : step.conditions) {
            test.property().require_on(std::array{*kind_called(step.word)});
        }
    }
    std::erase_if(objects, [&](Object object) {
        const Condition* open = nullptr;
        for (const Condition& test : step.conditions) {
            if (test.holds(object)) {
                if (doubts != nullptr && test.is_open(object)) {
                    doubts->undecided.push_back({object, std::string(test.name())});
                    doubts->may_hold_too_many = true;
                }
            } else if (doubts == nullptr) {
                return true;
            } else if (test.is_open(object)) {
                open = &test;
            } else {
                doubts->rejected.push_back({object, std::string(test.name())});
                return true;
            }
        }
        if (open != nullptr) {
            doubts->undecided.push_back({object, std::string(open->name())});
        }
        return open != nullptr;
    });
}

/// What a name stands for. With `doubts`, it is no error if that is nothing.
Objects look_up(const Topology& topology, std::string_view name, Doubts* doubts) {
    try {
        return {topology.at(name)};
    } catch (const Error& error) {
        if (doubts == nullptr) {
            throw;
        }
        doubts->absent.push_back({.term = std::string(name), .message = error.message()});
        return {};
    }
}

/// The first step of a chain, whose numbers are those of plain selectors.
Objects resolve_first(const Topology& topology, const Step& step, Doubts* doubts) {
    if (const auto named = topology.find(step.head)) {
        return {*named};
    }
    if (!step.family) {
        return look_up(topology, step.head, doubts);
    }
    const std::span<const Object> family = *step.family;
    if (step.spans.empty()) {
        return {family.begin(), family.end()};
    }
    // The OS's numbers may have gaps, which a range passes over.
    const bool os_numbers = !family.empty() && KindSet{Kind::cpu, Kind::numa}.contains(family.front().kind());
    const auto number_of = [&](const Object& object) -> std::uint64_t {
        return os_numbers ? selector_number(object) : static_cast<std::uint64_t>(&object - family.data());
    };
    const CpuSet& offline = offline_cpus_of(topology.machine());
    Objects found;
    for (const Span span : step.spans) {
        const auto from = std::ranges::lower_bound(family, span.first, {}, number_of);
        const auto to = std::ranges::upper_bound(family, span.last, {}, number_of);
        const bool ends_offline =
            from != to && from->kind() == Kind::cpu && !offline.empty() && span.last <= offline.last();
        if (from == to || (span.last != open_end && span.last > number_of(family.back()) && !ends_offline)) {
            // The model's message says what exists.
            const std::string beyond = fmt::format("{}:{}", step.word, from == to ? span.first : span.last);
            std::ranges::copy(look_up(topology, beyond, doubts), std::back_inserter(found));
        }
        found.insert(found.end(), from, to);
    }
    return found;
}

/// Finds the members of a family that lie in, around or near other objects, without a pass over the family for each.
class Nesting {
public:
    explicit Nesting(std::span<const Object> family) : family_(family), in_tree_order_(family.begin(), family.end()) {
        std::ranges::sort(in_tree_order_, {}, &Object::index);
        if (!family.empty() && family.front().kind() == Kind::cpu) {
            family_ = in_tree_order_;
        }
        for (std::uint32_t position = 0; position < family_.size(); ++position) {
            for (const std::uint32_t cpu : local_cpus_of(family_[position])) {
                by_cpu_.resize(std::max<std::size_t>(by_cpu_.size(), cpu + 1));
                by_cpu_[cpu].push_back(position);
            }
        }
    }

    [[nodiscard]] Objects within(Object outer) const {
        if (outer.kind() == Kind::machine || family_.empty()) {
            return {family_.begin(), family_.end()};
        }
        const bool by_cpus =
            kinds::cpu_holders.contains(outer.kind()) || kinds::cpu_holders.contains(family_.front().kind());
        if (by_cpus && local_cpus_of(outer).empty()) {
            return on_node_without_cpus(outer);
        }
        return by_cpus ? near(outer) : related(outer);
    }

private:
    [[nodiscard]] Objects near(Object outer) const {
        std::vector<std::uint32_t> positions;
        for (const std::uint32_t cpu : local_cpus_of(outer)) {
            if (cpu < by_cpu_.size()) {
                positions.insert(positions.end(), by_cpu_[cpu].begin(), by_cpu_[cpu].end());
            }
        }
        std::ranges::sort(positions);
        positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
        Objects found;
        for (const std::uint32_t position : positions) {
            found.push_back(family_[position]);
        }
        return found;
    }

    /// The devices of a NUMA node that is near no CPUs, or that node for one of its devices.
    [[nodiscard]] Objects on_node_without_cpus(Object outer) const {
        Objects found;
        std::ranges::copy_if(family_, std::back_inserter(found), [&](Object member) {
            return outer.kind() == Kind::numa ? home_node(member) == outer : home_node(outer) == member;
        });
        return found;
    }

    /// Those below a device or, if there are none, the nearest one at or above it.
    [[nodiscard]] Objects related(Object outer) const {
        const auto last = outer.index() + static_cast<std::uint32_t>(outer.descendants().size());
        Objects found(std::ranges::upper_bound(in_tree_order_, outer.index(), {}, &Object::index),
                      std::ranges::upper_bound(in_tree_order_, last, {}, &Object::index));
        for (std::optional above = outer; above && found.empty(); above = above->parent()) {
            if (std::ranges::binary_search(in_tree_order_, above->index(), {}, &Object::index)) {
                found.push_back(*above);
            }
        }
        return found;
    }

    std::span<const Object> family_;
    Objects in_tree_order_;
    std::vector<std::vector<std::uint32_t>> by_cpu_;
};

/// A later step, whose numbers are positions inside each object of the step before.
Objects resolve_nested(const Objects& outers, const Step& step, std::string_view chain, Doubts* doubts) {
    const Nesting nesting(*step.family);
    Objects found;
    std::vector<bool> seen;
    std::size_t most = 0;
    for (const Object outer : outers) {
        const Objects inner = nesting.within(outer);
        most = std::max(most, inner.size());
        for (const Span span : step.spans.empty() ? std::vector{Span{}} : step.spans) {
            for (std::uint64_t position = span.first; position < inner.size() && position <= span.last; ++position) {
                const std::uint32_t index = inner[position].index();
                seen.resize(std::max<std::size_t>(seen.size(), index + 1));
                if (!seen[index]) {
                    seen[index] = true;
                    found.push_back(inner[position]);
                }
            }
        }
    }
    for (const Span span : step.spans) {
        if (!outers.empty() && (span.last == open_end ? span.first : span.last) >= most) {
            const std::string why =
                most == 0 ? fmt::format("there is no {} there", step.word)
                          : fmt::format("after a dot, numbers are positions, and those of {} go from 0 to {}",
                                        step.word, most - 1);
            if (doubts == nullptr) {
                refuse_term(chain, why);
            }
            doubts->absent.push_back({.term = step.word + ":0", .message = in_quotes(chain) + ": " + why});
        }
    }
    return found;
}

/// Positions and names shift when a device comes or goes; the numbers of packages and NUMA nodes seldom do.
bool picks_out(const Step& step) {
    const bool of_places =
        step.word == "numa" || step.word == "node" || step.word == "package" || step.word == "socket";
    return !step.family || (!step.spans.empty() && !of_places);
}

Objects resolve_chain(const Topology& topology, std::string_view chain, bool& picked, Doubts* doubts) {
    // Addresses and names hold dots too, so steps are taken off the end until what is left names something.
    std::vector<Step> nested;
    std::string_view first = chain;
    const std::vector<std::string_view> pieces = cut(chain, ".");
    for (std::size_t end = pieces.size(); end > 2 && pieces[end - 2] == "." && !topology.find(first); end -= 2) {
        Step step = parse_step(topology, pieces[end - 1], doubts != nullptr);
        if (!step.family) {
            break;
        }
        if (nested.size() == limits::nesting) {
            refuse_term(chain, "it is nested too deeply");
        }
        nested.push_back(std::move(step));
        first.remove_suffix(pieces[end - 1].size() + 1);
    }
    const Step start = topology.find(first) ? Step{.head = first} : parse_step(topology, first, doubts != nullptr);
    Objects found = resolve_first(topology, start, doubts);
    apply_filter(start, found, doubts);
    if (doubts != nullptr && start.family) {
        doubts->words.push_back(start.word);
    }
    picked = picked || picks_out(start) || std::ranges::any_of(nested, picks_out);
    std::ranges::reverse(nested);
    for (const Step& step : nested) {
        Objects inner = resolve_nested(found, step, chain, doubts);
        if (doubts != nullptr) {
            doubts->words.push_back(step.word);
            doubt_locality(found, inner, *doubts);
        }
        apply_filter(step, inner, doubts);
        found = std::move(inner);
    }
    return found;
}

/// True for the `8` of `core:0-3,8.cpu:0`, but not for the address in `gpu:0,10:00.0`.
bool continues_range(std::string_view piece) {
    return parse_span(piece.substr(0, piece.find_first_of(".["))).has_value();
}

}  // namespace

std::vector<std::string_view> cut(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    std::size_t start = 0;
    bool quoted = false;
    bool bracketed = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '"') {
            quoted = !quoted;
        } else if (!quoted && (text[at] == '[' || text[at] == ']')) {
            bracketed = text[at] == '[';
        } else if (!quoted && !bracketed && separators.find(text[at]) != std::string_view::npos) {
            pieces.push_back(text.substr(start, at - start));
            pieces.push_back(text.substr(at, 1));
            start = at + 1;
        }
    }
    if (quoted || bracketed) {
        refuse_term(text, quoted ? "a quote is not closed" : "a [ is not closed");
    }
    pieces.push_back(text.substr(start));
    std::erase(pieces, std::string_view());
    return pieces;
}

void doubt_locality(std::span<const Object> one, std::span<const Object> other, Doubts& doubts) {
    const auto is_part = [](Object each) {
        return kinds::cpu_holders.contains(each.kind()) && each.cpus() != machine_of(each).cpus();
    };
    for (const auto& [places, devices] : {std::pair(one, other), std::pair(other, one)}) {
        for (const Object device : std::ranges::any_of(places, is_part) ? devices : std::span<const Object>()) {
            if (!kinds::cpu_holders.contains(device.kind()) && near_cpus(device) == machine_of(device).cpus()) {
                doubts.undecided.push_back({device, "numa_node"});
                doubts.may_hold_too_many = true;
            }
        }
    }
}

Objects resolve_term(const Topology& topology, std::string_view term, bool& picked, Doubts* doubts) {
    if (const auto named = topology.find(term)) {
        picked = true;
        return {*named};
    }
    std::vector<std::string> chains;
    for (const std::string_view piece : cut(term, ",")) {
        if (!chains.empty() && continues_range(piece)) {
            chains.back().append(",").append(piece);
        } else if (piece != ",") {
            chains.emplace_back(piece);
        }
    }
    if (chains.empty()) {
        return {topology.at(term)};
    }
    Objects found;
    for (const std::string& chain : chains) {
        const Objects more = resolve_chain(topology, chain, picked, doubts);
        found.insert(found.end(), more.begin(), more.end());
    }
    return found;
}

}  // namespace topofile
