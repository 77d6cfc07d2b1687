#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/attributes.hpp"

namespace topofile {

/// What `--get` prints and a filter tests: an attribute of the file format, or a fact derived from those.
class Property {
public:
    /// Throws Error if there is none of that name.
    explicit Property(std::string_view name);

    /// The object's own value or, for a PCI function without one, those of its OS devices. Empty if unknown.
    [[nodiscard]] std::vector<Value> values(Object object) const;
    /// A value as a file spells it.
    [[nodiscard]] std::string text(const Value& value) const;
    [[nodiscard]] const AttributeSpec& spec() const { return spec_; }

private:
    AttributeSpec spec_;
    std::optional<Value> (*derive_)(Object) = nullptr;
};

/// One test of a filter: `link_width<16`, `state=down`, `model~H100`, `alias` or `!alias`.
class Condition {
public:
    /// Throws Error if the property is unknown, or the value is not of its type.
    explicit Condition(std::string_view text);

    [[nodiscard]] bool holds(Object object) const;

private:
    [[nodiscard]] bool accepts(const Value& value) const;

    Property property_;
    /// Empty for a test of presence, and `!` for one of absence.
    std::string_view comparison_;
    std::string wanted_;
    std::optional<double> number_;
};

}  // namespace topofile
