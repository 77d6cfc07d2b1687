#include "model/values.hpp"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <utility>

#include "base/text.hpp"
#include "base/units.hpp"

namespace topofile {
namespace {

using Numbers = std::vector<std::uint64_t>;

template <class T>
std::optional<Value> as_value(std::optional<T> parsed) {
    return parsed ? std::optional<Value>(std::in_place, std::in_place_type<T>, std::move(*parsed)) : std::nullopt;
}

std::optional<bool> parse_flag(std::string_view text) {
    const std::string word = to_lower(text);
    if (word == "true" || word == "1") {
        return true;
    }
    return word == "false" || word == "0" ? std::optional(false) : std::nullopt;
}

std::optional<Numbers> parse_numbers(std::string_view text) {
    Numbers numbers;
    for (text = trim(text); !text.empty();) {
        const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n"));
        const auto number = parse_unsigned(word);
        if (!number) {
            return std::nullopt;
        }
        numbers.push_back(*number);
        text = trim(text.substr(word.size()));
    }
    return numbers;
}

bool is_choice(std::string_view choices, std::string_view word) {
    for (;;) {
        const std::size_t space = choices.find(' ');
        if (choices.substr(0, space) == word) {
            return true;
        }
        if (space == std::string_view::npos) {
            return false;
        }
        choices.remove_prefix(space + 1);
    }
}

std::optional<Value> parse_by_type(ValueType type, std::string_view text) {
    const std::string_view bare = trim(text);
    switch (type) {
        case ValueType::number:
            return as_value(parse_unsigned(bare));
        case ValueType::hex:
            return as_value(parse_hex(bare));
        case ValueType::real:
            return as_value(parse_real(bare));
        case ValueType::flag:
            return as_value(parse_flag(bare));
        case ValueType::text:
            return printable(text);
        case ValueType::lines:
            return printable(text, LineBreaks::keep);
        case ValueType::choice:
            return to_lower(bare);
        case ValueType::set:
            return as_value(CpuSet::parse(bare));
        case ValueType::address:
            return as_value(PciAddress::parse(bare));
        case ValueType::numbers:
            return as_value(parse_numbers(bare));
        case ValueType::reference:
        case ValueType::references:
            break;
    }
    return printable(bare);
}

void append_number(std::string& out, std::uint64_t number) {
    const fmt::format_int digits(number);
    out.append(digits.data(), digits.size());
}

}  // namespace

bool is_in_range(const AttributeSpec& spec, const Value& value) {
    switch (spec.type) {
        case ValueType::number:
        case ValueType::hex:
            return std::get<std::uint64_t>(value) <= spec.max;
        case ValueType::real:
            return !std::signbit(std::get<double>(value)) && std::get<double>(value) <= highest_real;
        case ValueType::choice:
            return is_choice(spec.choices, std::get<std::string>(value));
        case ValueType::set:
            return std::get<CpuSet>(value).empty() || std::get<CpuSet>(value).last() <= CpuSet::highest;
        default:
            return true;
    }
}

std::optional<Value> parse_value(const AttributeSpec& spec, std::string_view text) {
    std::optional<Value> value = parse_by_type(spec.type, text);
    if (value && !is_in_range(spec, *value)) {
        value.reset();
    }
    return value;
}

std::string expectation(const AttributeSpec& spec) {
    const std::string unit = spec.unit.empty() ? "" : fmt::format(" of {}", spec.unit);
    switch (spec.type) {
        case ValueType::number:
            return spec.max == UINT64_MAX ? fmt::format("a whole number{} from 0 to 2^64-1", unit)
                                          : fmt::format("a whole number{} from 0 to {}", unit, spec.max);
        case ValueType::hex:
            return fmt::format("a hex number from 0 to {:#x}", spec.max);
        case ValueType::real:
            return fmt::format("a number{} from 0 to {}", unit, highest_real);
        case ValueType::flag:
            return "true or false";
        case ValueType::choice:
            return fmt::format("one of {}", fmt::join(words(spec.choices), ", "));
        case ValueType::set:
            return fmt::format("a list such as 0-3,8 with numbers up to {}", CpuSet::highest);
        case ValueType::address:
            return "a PCI address such as 0000:3b:00.0";
        case ValueType::numbers:
            return "whole numbers with spaces between them";
        default:
            return "text";
    }
}

void append_value(std::string& out, const AttributeSpec& spec, const Value& value) {
    switch (spec.type) {
        case ValueType::number:
            append_number(out, std::get<std::uint64_t>(value));
            break;
        case ValueType::hex:
            fmt::format_to(std::back_inserter(out), "0x{:0{}x}", std::get<std::uint64_t>(value), spec.digits);
            break;
        case ValueType::real:
            fmt::format_to(std::back_inserter(out), "{}", std::get<double>(value));
            break;
        case ValueType::flag:
            out += std::get<bool>(value) ? "true" : "false";
            break;
        case ValueType::set:
            out += std::get<CpuSet>(value).to_string();
            break;
        case ValueType::address:
            out += std::get<PciAddress>(value).to_string();
            break;
        case ValueType::numbers:
            for (std::string_view gap; const std::uint64_t number : std::get<Numbers>(value)) {
                out += std::exchange(gap, " ");
                append_number(out, number);
            }
            break;
        default:
            out += std::get<std::string>(value);
    }
}

std::string format_value(const AttributeSpec& spec, const Value& value) {
    std::string text;
    append_value(text, spec, value);
    return text;
}

std::string display_value(const AttributeSpec& spec, const Value& value) {
    if (spec.unit == "bytes" && spec.type == ValueType::numbers) {
        std::vector<std::string> sizes;
        std::ranges::transform(std::get<Numbers>(value), std::back_inserter(sizes), format_bytes);
        return fmt::format("{}", fmt::join(sizes, ", "));
    }
    if (spec.unit == "bytes") {
        return format_bytes(std::get<std::uint64_t>(value));
    }
    if (spec.unit == "bytes/s") {
        return format_bandwidth(static_cast<double>(std::get<std::uint64_t>(value)));
    }
    const std::string text =
        spec.type == ValueType::real ? format_rounded(std::get<double>(value)) : format_value(spec, value);
    return spec.unit.empty() ? text : fmt::format("{} {}", text, spec.unit);
}

}  // namespace topofile
