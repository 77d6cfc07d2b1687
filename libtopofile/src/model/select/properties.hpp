#pragma once
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.hpp"
#include "model/attributes.hpp"

namespace topofile {

/// Numbers and flags as such, and all else as a file spells it.
void write_value(JsonWriter& json, const AttributeSpec& spec, const Value& value);

/// What `--get` prints and a filter tests: an attribute of the file format, or a fact derived from those.
class Property {
public:
    /// Throws Error if there is none of that name.
    explicit Property(std::string_view name);
    /// Throws Error if no object of these kinds can ever have it, as a cache has no `size`. No kinds stand for any.
    void require_on(std::span<const Kind> kinds) const;

    /// The object's own value or, for a PCI function without one, those of its OS devices. Empty if unknown.
    [[nodiscard]] std::vector<Value> values(Object object) const;
    /// A value as a file spells it.
    [[nodiscard]] std::string text(const Value& value) const;
    /// Several, with commas between them.
    [[nodiscard]] std::string text(const std::vector<Value>& values) const;
    /// `null`, the one value, or an array.
    void write(JsonWriter& json, const std::vector<Value>& values) const;
    [[nodiscard]] const AttributeSpec& spec() const { return spec_; }

private:
    AttributeSpec spec_;
    std::optional<Value> (*derive_)(Object) = nullptr;
};

/// The properties in lists such as `slot,serial`. Throws Error if one is unknown.
[[nodiscard]] std::vector<Property> properties_named(const std::vector<std::string>& lists);

/// One test of a filter: `link_width<16`, `state=down`, `model~H100`, `alias` or `!alias`.
class Condition {
public:
    /// Throws Error if the property is unknown, or the value is not of its type.
    explicit Condition(std::string_view text);
    /// Also throws for the slips that would make it pass or fail always: a misspelt choice, two tests without a comma,
    /// or a size or rate without its unit.
    [[nodiscard]] static Condition strict(std::string_view text);

    [[nodiscard]] bool holds(Object object) const;
    /// Where an object has several values, as for its ports, `holds` is content with one. Here each must pass one of
    /// the `choices`, which differ only in what they want.
    [[nodiscard]] static bool holds_throughout(std::span<const Condition> choices, Object object);
    /// True if `holds` says what it does only because the input does not give the value.
    [[nodiscard]] bool is_open(Object object) const;
    [[nodiscard]] const Property& property() const { return property_; }
    [[nodiscard]] std::string_view name() const { return property_.spec().name; }

private:
    [[nodiscard]] bool accepts(const Value& value) const;
    [[nodiscard]] bool asks_presence() const { return comparison_.empty() || comparison_ == "!"; }

    Property property_;
    /// Empty for a test of presence, and `!` for one of absence.
    std::string_view comparison_;
    std::string wanted_;
    /// The value as it was typed, unless that was in quotes.
    std::string bare_;
    std::optional<double> number_;
};

}  // namespace topofile
