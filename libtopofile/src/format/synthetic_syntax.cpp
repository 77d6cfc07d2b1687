#include "format/synthetic_syntax.hpp"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>
#include <numeric>
#include <topofile/cpu_set.hpp>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace topofile::synthetic {
namespace {

using hwloc::Type;
using hwloc::TypeName;

/// hwloc's own limit.
constexpr std::size_t most_levels = 128;
constexpr std::uint64_t most_cpus = std::uint64_t{CpuSet::highest} + 1;

/// Items end at blanks outside brackets and parentheses, and `[numa]` needs no blank around it.
std::vector<std::string_view> items_of(std::string_view text) {
    std::vector<std::string_view> items;
    for (text = trim(text); !text.empty(); text = trim(text)) {
        std::size_t end = 0;
        for (int depth = 0; end < text.size();) {
            const char next = text[end];
            if (depth == 0 && end > 0 && text[end - 1] != ':' && (next == '[' || trim(text.substr(end, 1)).empty())) {
                break;
            }
            depth += static_cast<int>(next == '(' || next == '[') - static_cast<int>(next == ')' || next == ']');
            ++end;
            if (depth == 0 && (next == ']' || next == ')')) {
                break;
            }
        }
        items.push_back(text.substr(0, end));
        text.remove_prefix(end);
    }
    return items;
}

/// As C reads it, like hwloc: `0x10` and `020` are 16. One too large to hold gives the largest number.
std::optional<std::uint64_t> parse_count(std::string_view text) {
    const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
    const int base = is_hex ? 16 : text.starts_with('0') ? 8 : 10;
    text.remove_prefix(is_hex ? 2 : 0);
    std::uint64_t count = UINT64_MAX;
    const char* const end = text.data() + text.size();
    return !text.empty() && std::from_chars(text.data(), end, count, base).ptr == end ? std::optional(count)
                                                                                      : std::nullopt;
}

bool can_be_level(const TypeName& name) {
    constexpr unsigned instruction = 2;
    if (name.type == Type::cache) {
        return name.level > 0 && (name.level <= 3 || name.cache_type != instruction);
    }
    return name.type >= Type::group && name.type <= Type::numa;
}

/// The types that hwloc gives to bare counts, from the top, each with its turn as levels are added above the PUs.
struct BareLevel {
    std::size_t turn = 0;
    TypeName type;
};

constexpr auto bare_levels = std::to_array<BareLevel>({
    {.turn = 2, .type = {.type = Type::package}},
    {.turn = 1, .type = {.type = Type::numa}},
    {.turn = 6, .type = {.type = Type::cache, .level = 3}},
    {.turn = 4, .type = {.type = Type::cache, .level = 2}},
    {.turn = 5, .type = {.type = Type::cache, .level = 1, .cache_type = 1}},
    {.turn = 7, .type = {.type = Type::cache, .level = 1, .cache_type = 2}},
    {.turn = 3, .type = {.type = Type::core}},
});

bool has_attached(const Level& level) { return !level.attached.empty(); }
bool is_of_nodes(const Level& level) { return level.type->type == Type::numa; }

}  // namespace

Description::Description(std::string_view text, Problems& problems) : text_(text), problems_(problems) {
    levels_.push_back({.item = text, .type = TypeName{.type = Type::machine}});
    for (const std::string_view item : items_of(text)) {
        parse_item(item);
    }
    if (levels_.size() == 1) {
        fail(text, "expected levels such as \"package:2 core:4 pu:2\"");
    }
    name_bare_levels();
    check_levels();
    if (std::ranges::none_of(levels_, has_attached) && std::ranges::none_of(levels_, is_of_nodes)) {
        levels_.front().attached.emplace_back();
    }
}

void Description::parse_item(std::string_view item) {
    std::string_view head = item;
    if (item.starts_with('(') && item.data() == trim(text_).data()) {
        // hwloc reads the machine's attributes, and uses none.
        levels_.front().settings = parse_settings(head, Type::machine);
    } else if (item.starts_with('[')) {
        head = trim(item.substr(1, item.size() - 2));
        const Settings settings = item.ends_with(']') ? parse_settings(head, Type::numa) : Settings();
        if (!item.ends_with(']') || hwloc::parse_type(head) != TypeName{.type = Type::numa}) {
            fail(item, "expected [numa] or [numa(attributes)]");
        }
        levels_.back().attached.push_back(settings);
        objects_ += levels_.back().width * (settings.memory_cache_bytes ? 2 : 1);
    } else {
        Level level{.item = item};
        const std::size_t colon = item.substr(0, item.find('(')).find(':');
        if (colon != std::string_view::npos) {
            level.type = hwloc::parse_type(item.substr(0, colon));
            if (!level.type || !can_be_level(*level.type)) {
                fail(item, "expected one of the types group, package, die, numa, l1 to l5, l1i to l3i, core and pu");
            }
        }
        head.remove_prefix(colon + 1);
        level.settings = parse_settings(head, level.type ? std::optional(level.type->type) : std::nullopt);
        level.count = parse_count(trim(head)).value_or(0);
        if (level.count == 0) {
            fail(item, "expected a type, a colon and a count of 1 or more, such as core:4");
        }
        if (level.count > most_cpus / levels_.back().width) {
            fail(item, fmt::format("the limit is {} CPUs", most_cpus), ErrorCode::limit);
        }
        level.width = level.count * levels_.back().width;
        objects_ += level.width;
        levels_.push_back(std::move(level));
    }
    if (objects_ > limits::objects || levels_.size() > most_levels) {
        fail(item, fmt::format("the limits are {} objects and {} levels", limits::objects, most_levels),
             ErrorCode::limit);
    }
}

/// Cuts the parentheses off `item`.
Settings Description::parse_settings(std::string_view& item, std::optional<Type> type) const {
    Settings settings;
    const std::size_t open = item.find('(');
    if (open == std::string_view::npos) {
        return settings;
    }
    if (!item.ends_with(')')) {
        fail(item.substr(open), "a closing parenthesis is missing");
    }
    for (const std::string_view word : words(item.substr(open + 1, item.size() - open - 2))) {
        const std::size_t equals = word.find('=');
        const std::string name = to_lower(word.substr(0, equals + 1));
        const std::string_view value = word.substr(equals + 1);
        if (name == "indexes=") {
            settings.indexes = value;
            continue;
        }
        const bool is_own_size = name == (type == Type::cache ? "size=" : "memory=");
        if (!is_own_size && name != "memorysidecachesize=") {
            fail(word, "expected indexes=, a cache's size=, or a node's memory= or memorysidecachesize=");
        }
        auto& size = is_own_size ? settings.bytes : settings.memory_cache_bytes;
        size = parse_bytes(value);
        if (!size) {
            fail(word, "expected a size such as 32KiB or 16GB");
        }
    }
    item = item.substr(0, open);
    return settings;
}

void Description::name_bare_levels() {
    if (!levels_.back().type) {
        levels_.back().type = TypeName{.type = Type::pu};
    }
    const auto between = std::span(levels_).subspan(1, levels_.size() - 2);
    const auto bare = std::ranges::find(between, std::optional<TypeName>(), &Level::type);
    if (bare == between.end()) {
        return;
    }
    if (std::ranges::any_of(between, [](const Level& level) { return level.type.has_value(); })) {
        fail(bare->item, "where some levels have a type, all but the last need one");
    }
    const bool nodes_attached = std::ranges::any_of(levels_, has_attached);
    std::vector<TypeName> types;
    for (const BareLevel& level : bare_levels) {
        const bool wanted = !nodes_attached || level.type.type != Type::numa;
        if (wanted && level.turn <= between.size() + (nodes_attached ? 1 : 0)) {
            types.push_back(level.type);
        }
    }
    types.insert(types.begin(), between.size() - types.size(), TypeName{.type = Type::group});
    for (std::size_t index = 0; index < between.size(); ++index) {
        between[index].type = types[index];
    }
}

void Description::check_levels() const {
    if (levels_.back().type->type != Type::pu) {
        fail(levels_.back().item, "the last level must be pu");
    }
    for (auto level = levels_.begin(); level != levels_.end(); ++level) {
        const Type type = level->type->type;
        const bool repeats = std::ranges::find(levels_, level->type, &Level::type) != level;
        if (repeats && type != Type::group) {
            fail(level->item, "there is a level of this type already");
        }
        if (type == Type::numa && std::ranges::any_of(levels_, has_attached)) {
            fail(level->item, "a numa level cannot be combined with [numa]");
        }
    }
}

/// `pack:core`: each type's digit counts its objects within the nearest listed level above it.
std::vector<Description::Digit> Description::digits_of_types(std::string_view indexes, std::uint64_t total) const {
    std::vector<const Level*> listed;
    for (const std::string_view name : split(indexes, ':')) {
        const auto type = hwloc::parse_type(name);
        const auto level = std::ranges::find_if(levels_, [&](const Level& one) {
            return type && one.type->type == type->type && one.type->level == type->level;
        });
        if (level == levels_.end() || level->width > total) {
            fail(name, "expected the type of a level above");
        }
        listed.push_back(&*level);
    }
    std::vector<Digit> digits;
    for (const Level* const level : listed) {
        const Level* above = levels_.data();
        for (const Level* const other : listed) {
            above = other < level ? std::max(above, other) : above;
        }
        digits.push_back({.step = total / level->width, .count = level->width / above->width});
    }
    return digits;
}

std::vector<Description::Digit> Description::digits_of(std::string_view indexes, std::uint64_t total) const {
    const std::vector<std::string_view> terms = split(indexes, ':');
    if (terms.size() > most_levels) {
        fail(indexes, fmt::format("the limit is {} terms", most_levels), ErrorCode::limit);
    }
    if (indexes.find('*') == std::string_view::npos) {
        return digits_of_types(indexes, total);
    }
    std::vector<Digit> digits;
    for (const std::string_view term : terms) {
        const std::size_t star = term.find('*');
        const Digit digit{.step = parse_count(term.substr(0, star)).value_or(0),
                          .count = parse_count(term.substr(star + 1)).value_or(0)};
        if (star == std::string_view::npos || digit.step == 0 || digit.count == 0 || digit.count > total) {
            fail(term, fmt::format("expected step*count, with a count from 1 to {}", total));
        }
        digits.push_back(digit);
    }
    return digits;
}

std::vector<std::uint64_t> Description::numbers(std::optional<std::string_view> indexes, std::uint64_t total) const {
    std::vector<std::uint64_t> result(total);
    if (!indexes) {
        std::iota(result.begin(), result.end(), 0);
        return result;
    }
    if (indexes->find_first_not_of("0123456789,") == std::string_view::npos) {
        const std::vector<std::string_view> parts = split(*indexes, ',');
        if (parts.size() != total) {
            fail(*indexes, fmt::format("expected {}", count_of(total, "index", "indexes")));
        }
        for (std::size_t index = 0; index < total; ++index) {
            result[index] = parse_unsigned(parts[index]).value_or(UINT64_MAX);
            if (result[index] > UINT32_MAX) {
                fail(parts[index], "expected an index below 2^32");
            }
        }
        return result;
    }
    std::vector<Digit> digits = digits_of(*indexes, total);
    std::uint64_t weight = 1;
    for (std::size_t place = 0; place < digits.size() && weight <= total; ++place) {
        const Digit digit = digits[place];
        for (std::uint64_t position = 0; position < total; ++position) {
            result[position] += position / digit.step % digit.count * weight;
        }
        weight *= digit.count;
        // What the listed digits leave out changes slowest.
        if (place + 1 == digits.size() && weight * 2 <= total) {
            digits.push_back({.step = 1, .count = total / weight});
        }
    }
    std::vector<std::uint64_t> sorted = result;
    std::ranges::sort(sorted);
    if (weight != total || std::ranges::adjacent_find(sorted) != sorted.end()) {
        fail(*indexes, fmt::format("this does not give each of the {} objects a number of its own", total));
    }
    return result;
}

void Description::fail(std::string_view part, std::string_view message, ErrorCode code) const {
    problems_.fail(code, static_cast<Offset>(part.data() - text_.data()),
                   fmt::format("{}: {}", in_quotes(part), message));
}

}  // namespace topofile::synthetic
