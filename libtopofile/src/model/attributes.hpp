#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <topofile/topology.hpp>
#include <type_traits>
#include <vector>

#include "model/kinds.hpp"

namespace topofile {

enum class ValueType : std::uint8_t {
    number,
    hex,
    real,
    flag,
    /// One line, free of control characters.
    text,
    /// Text that may hold tabs and line ends.
    lines,
    /// One word of `AttributeSpec::choices`.
    choice,
    set,
    address,
    numbers,
    /// The selector of another object.
    reference,
    /// Selectors, with spaces between them.
    references,
};

/// How a change counts. Only `--strict` shows a `silent` one; `none` is never by itself a difference.
enum class Weight : std::uint8_t { none, silent, info, warning, error };

/// The changes in one object that share a cause are told as one. Those with `own` stay apart.
enum class Cause : std::uint8_t { own, product, place, link, port, firmware, driver, bios, setting, numbering, label };

/// Why twins may differ in a value and still be twins. One that varies by boot also differs between healthy nodes.
enum class Varies : std::uint8_t { never, by_place, by_boot, by_moment };

enum class AttributeId : std::uint8_t {
#define ATTRIBUTE(name, ...) name,
#include "model/attributes.def"
#undef ATTRIBUTE
};

struct AttributeSpec {
    AttributeId id{};
    std::string_view name;
    ValueType type = ValueType::text;
    /// The kinds that may have it.
    KindSet on;
    /// The kinds that must have it.
    KindSet required;
    std::string_view unit;
    /// Separated by spaces.
    std::string_view choices;
    /// The least number of hex digits written.
    int digits = 0;
    std::uint64_t max = UINT64_MAX;
    /// The minor version of format 1 that added it.
    unsigned since = 0;
    Weight change = Weight::none;
    /// Takes the place of `change` where the weight depends on the object or the values.
    Weight (*judge)(Object before, Object after) = nullptr;
    /// It tells one machine from its siblings, so the anonymiser removes it.
    bool identifying = false;
    Cause cause = Cause::own;
    /// The diff tells what a change means for the machine, such as a lost core, in place of the two values.
    bool structural = false;
    Varies varies = Varies::never;
    /// Nodes commonly differ in it, so a fleet looks at it before it spends a diff.
    bool splits_fleets = false;
    /// It changes by itself. Only `check` judges it, and a plain capture has none.
    bool counter = false;
    std::string_view doc;
};

[[nodiscard]] std::span<const AttributeSpec> attribute_table();
[[nodiscard]] const AttributeSpec& spec_of(AttributeId id);
[[nodiscard]] const AttributeSpec* attribute_named(std::string_view name);

/// Null where it is unknown.
[[nodiscard]] const Value* value_of(Object object, AttributeId id);

namespace detail {

/// Names an attribute together with its C++ type, for `object.get(attr::link_width)`.
template <class T>
struct Key {
    AttributeId id;

    /// Sets and lists come as a pointer, text as an optional view, and the rest as an optional value.
    /// From a call, g++ returns an optional through the stack, and the processor stalls on reading it back.
    [[nodiscard, gnu::always_inline]] auto get(Object object) const {
        const T* const found = std::get_if<T>(value_of(object, id));
        if constexpr (std::is_same_v<T, std::string>) {
            return found ? std::optional<std::string_view>(*found) : std::nullopt;
        } else if constexpr (std::is_trivially_copyable_v<T>) {
            return found ? std::optional<T>(*found) : std::nullopt;
        } else {
            return found;
        }
    }
};

namespace stored_as {
using number = std::uint64_t;
using hex = std::uint64_t;
using real = double;
using flag = bool;
using text = std::string;
using lines = std::string;
using choice = std::string;
using set = CpuSet;
using address = PciAddress;
using numbers = std::vector<std::uint64_t>;
using reference = std::string;
using references = std::string;
}  // namespace stored_as

}  // namespace detail

using detail::Key;

namespace attr {
#define ATTRIBUTE(name, type, ...) inline constexpr Key<detail::stored_as::type> name{AttributeId::name};
#include "model/attributes.def"
#undef ATTRIBUTE
}  // namespace attr

}  // namespace topofile
