#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "base/text.hpp"
#include "format/generated_files.hpp"

namespace topofile::test {
namespace {

constexpr std::string_view introduction = R"(# Elements and attributes

<!-- Generated from the kind and attribute tables; do not edit. -->

Every element and attribute of the [file format](format.md). In JSON, an element's name is its object's `kind`.
An attribute that is absent is unknown.

## Types

| Type | In XML | In JSON |
|---|---|---|
| number | `49152`: decimal, with no unit | `49152` |
| hex | `0x10de` | `"0x10de"` |
| real | `2.5` | `2.5` |
| flag | `true` or `false` | `true` or `false` |
| text | one line | a string |
| lines | text that may hold tabs and line ends | a string |
| set | `0-47,192-239`; empty for none | `"0-47,192-239"` |
| address | `0000:3b:00.0` | `"0000:3b:00.0"` |
| numbers | `10 21` | `[10, 21]` |
| reference | another object's selector: `pci:0000:3b:00.0` | a string |
| references | selectors, with spaces between them | a string |

)";

/// In the order of ValueType and of Weight.
constexpr std::array<std::string_view, 12> type_names{"number", "hex", "real",    "flag",    "text",      "lines",
                                                      "choice", "set", "address", "numbers", "reference", "references"};
constexpr std::array<std::string_view, 5> weight_names{"never", "with `--strict`", "info", "warning", "error"};

struct Family {
    std::string_view name;
    KindSet kinds;
};

constexpr std::array<Family, 2> families{
    {{.name = "hardware", .kinds = kinds::hardware}, {.name = "OS devices", .kinds = kinds::os_devices}}};

std::string list_kinds(KindSet set, std::span<const Family> shorthands = families) {
    std::vector<std::string> names;
    KindSet listed;
    for (const Family& family : shorthands) {
        const auto is_new_member = [&](const KindSpec& spec) {
            return !family.kinds.contains(spec.kind) || (set.contains(spec.kind) && !listed.contains(spec.kind));
        };
        if (std::ranges::all_of(kind_table(), is_new_member)) {
            names.emplace_back(family.name);
            listed = listed | family.kinds;
        }
    }
    for (const KindSpec& spec : kind_table()) {
        if (set.contains(spec.kind) && !listed.contains(spec.kind)) {
            names.push_back(fmt::format("`{}`", spec.name));
        }
    }
    return fmt::to_string(fmt::join(names, ", "));
}

std::string type_of(const AttributeSpec& spec) {
    if (spec.type == ValueType::choice) {
        return fmt::format("`{}`", fmt::join(words(spec.choices), "`, `"));
    }
    std::string text(type_names.at(static_cast<std::size_t>(spec.type)));
    if (spec.max != UINT64_MAX) {
        text += spec.type == ValueType::hex ? fmt::format(" to {:#x}", spec.max) : fmt::format(" to {}", spec.max);
    }
    return spec.unit.empty() ? text : fmt::format("{}, in {}", text, spec.unit);
}

std::string since_note(unsigned minor) { return minor > 0 ? fmt::format(" Since 1.{}.", minor) : ""; }

std::string element_row(const KindSpec& kind) {
    std::vector<std::string> names;
    for (const AttributeSpec* spec : attributes_of(kind.kind)) {
        names.push_back(fmt::format("{0}`{1}`{0}", spec->required.contains(kind.kind) ? "**" : "", spec->name));
    }
    return fmt::format("| `{}` | {}{} | {} | {} |\n", kind.name, kind.doc, since_note(kind.since),
                       list_kinds(kind.parents), fmt::join(names, " "));
}

std::string attribute_row(const AttributeSpec& spec) {
    return fmt::format("| `{}`{} | {} | {} | {}{} | {} |\n", spec.name, spec.identifying ? " †" : "", type_of(spec),
                       list_kinds(spec.on), spec.doc, since_note(spec.since),
                       spec.judge != nullptr ? "depends" : weight_names.at(static_cast<std::size_t>(spec.change)));
}

}  // namespace

std::string attribute_reference() {
    std::string out(introduction);
    out += "## Elements\n\nSiblings are written in this order. Required attributes are bold.\n\n";
    out += fmt::format("- *OS devices* are {}.\n", list_kinds(kinds::os_devices, {}));
    out += fmt::format("- *Hardware* is {}.\n\n", list_kinds(kinds::hardware, std::span(families).subspan(1)));
    out += "| Element | What it is | Lies in | Attributes |\n|---|---|---|---|\n";
    for (const KindSpec& kind : kind_table()) {
        out += element_row(kind);
    }
    out += R"(
## Attributes

Attributes are written in this order. The last column says how `topofile diff` reports a change; "depends" is decided
by the object and the values. `--anonymize` takes out those marked †.

| Attribute | Type | On | Meaning | A change |
|---|---|---|---|---|
)";
    for (const AttributeSpec& spec : attribute_table()) {
        out += attribute_row(spec);
    }
    return out;
}

}  // namespace topofile::test
