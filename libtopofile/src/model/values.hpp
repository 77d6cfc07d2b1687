#pragma once
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/versions.hpp"

/// Attributes without regard to their types: for the code that reads the table.
namespace topofile {

struct Slot {
    AttributeId id{};
    Value value;
    friend bool operator==(const Slot&, const Slot&) = default;
};

/// An attribute that the table does not know, kept so that it survives a rewrite.
struct Extra {
    std::string name;
    std::string text;
    /// It came from JSON as something other than a string, and `text` is that JSON.
    bool raw_json = false;
    friend bool operator==(const Extra&, const Extra&) = default;
};

/// The known attributes of an object, in table order.
[[nodiscard]] std::span<const Slot> slots_of(Object object);
/// The unknown ones, by name.
[[nodiscard]] std::span<const Extra> extras_of(Object object);
/// The kind's name or, for `Kind::unknown`, the name that the file gave it.
[[nodiscard]] std::string_view element_name(Object object);

/// Far above any link's GT/s or GB/s, and low enough for arithmetic in bytes.
inline constexpr double highest_real = 1e6;

/// True if the value is within the attribute's range or choices.
[[nodiscard]] bool is_in_range(const AttributeSpec& spec, const Value& value);
/// Reads a value as a file spells it, within the attribute's range. Letter case and blanks around it do not matter,
/// except in text.
[[nodiscard]] std::optional<Value> parse_value(const AttributeSpec& spec, std::string_view text);
/// What `parse_value` wants, as in "expected a whole number from 0 to 64".
[[nodiscard]] std::string expectation(const AttributeSpec& spec);

/// A value as a file spells it, unescaped.
void append_value(std::string& out, const AttributeSpec& spec, const Value& value);
[[nodiscard]] std::string format_value(const AttributeSpec& spec, const Value& value);
/// A value for a person, with its unit: `32 KiB`, `16 GT/s`.
[[nodiscard]] std::string display_value(const AttributeSpec& spec, const Value& value);

}  // namespace topofile
