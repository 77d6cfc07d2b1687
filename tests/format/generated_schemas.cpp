#include <bit>
#include <fmt/format.h>
#include <optional>

#include "base/text.hpp"
#include "format/generated_files.hpp"
#include "model/values.hpp"

namespace topofile::test {
namespace {

template <class Spec>
std::vector<Spec> up_to(std::span<const Spec> table, unsigned minor) {
    std::vector<Spec> rows(table.begin(), table.end());
    std::erase_if(rows, [minor](const Spec& row) { return row.since > minor; });
    if constexpr (std::is_same_v<Spec, AttributeSpec>) {
        for (AttributeSpec& row : rows) {
            // The one choice that a later version has added to an older attribute.
            if (row.id == AttributeId::source && minor < 1) {
                row.choices = row.choices.substr(0, row.choices.find(" report"));
            }
        }
    }
    return rows;
}

std::string description(const AttributeSpec& spec) {
    return spec.unit.empty() ? std::string(spec.doc) : fmt::format("{} In {}.", spec.doc, spec.unit);
}

/// In the part of regular expressions that XSD and JSON Schema share.
std::optional<std::string> pattern_of(const AttributeSpec& spec) {
    static_assert(CpuSet::highest == 65535);
    const std::string_view cpu = "([0-5]?[0-9]{1,4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])";
    switch (spec.type) {
        case ValueType::hex:
            return fmt::format("0[xX][0-9a-fA-F]{{1,{}}}", std::bit_width(spec.max) / 4);
        case ValueType::set:
            return fmt::format("({0}(-{0})?(,{0}(-{0})?)*)?", cpu);
        case ValueType::address:
            return R"([0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}:[01][0-9a-fA-F]\.[0-7])";
        default:
            return std::nullopt;
    }
}

std::string xsd_restriction(const AttributeSpec& spec) {
    const auto restricted = [](std::string_view base, std::string_view facets = "") {
        return fmt::format(R"(<xs:restriction base="xs:{}">{}</xs:restriction>)", base, facets);
    };
    if (const auto pattern = pattern_of(spec)) {
        return restricted("string", fmt::format(R"(<xs:pattern value="{}"/>)", *pattern));
    }
    std::string choices;
    switch (spec.type) {
        case ValueType::number:
            return restricted("unsignedLong",
                              spec.max == UINT64_MAX ? "" : fmt::format(R"(<xs:maxInclusive value="{}"/>)", spec.max));
        case ValueType::real:
            return restricted("double", R"(<xs:minInclusive value="0"/><xs:maxExclusive value="INF"/>)");
        case ValueType::flag:
            return restricted("boolean");
        case ValueType::numbers:
            return R"(<xs:list itemType="xs:unsignedLong"/>)";
        case ValueType::choice:
            for (const std::string_view choice : words(spec.choices)) {
                choices += fmt::format(R"(<xs:enumeration value="{}"/>)", choice);
            }
            return restricted("string", choices);
        default:
            return restricted("string");
    }
}

std::string xsd_note(std::string_view text) {
    return fmt::format("    <xs:annotation><xs:documentation>{}</xs:documentation></xs:annotation>\n",
                       xml_escaped(text));
}

std::string xsd_kind(const KindSpec& kind, unsigned minor) {
    std::string out = fmt::format("  <xs:complexType name=\"{}\">\n{}", kind.name, xsd_note(kind.doc));
    if (const auto children = child_kinds_of(kind.kind, minor); !children.empty()) {
        out += "    <xs:choice minOccurs=\"0\" maxOccurs=\"unbounded\">\n";
        for (const KindSpec* child : children) {
            out += fmt::format("      <xs:element name=\"{0}\" type=\"{0}\"/>\n", child->name);
        }
        out += "    </xs:choice>\n";
    }
    for (const AttributeSpec* spec : attributes_of(kind.kind, minor)) {
        out += fmt::format("    <xs:attribute name=\"{0}\" type=\"{0}.value\"{1}/>\n", spec->name,
                           spec->required.contains(kind.kind) ? R"( use="required")" : "");
    }
    return out + "  </xs:complexType>\n";
}

std::string json_type(const AttributeSpec& spec) {
    if (const auto pattern = pattern_of(spec)) {
        return fmt::format(R"("type": "string", "pattern": {:?})", "^" + *pattern + "$");
    }
    switch (spec.type) {
        case ValueType::number:
            return fmt::format(R"("type": "integer", "minimum": 0, "maximum": {})", spec.max);
        case ValueType::real:
            return R"("type": "number", "minimum": 0)";
        case ValueType::flag:
            return R"("type": "boolean")";
        case ValueType::numbers:
            return R"("type": "array", "items": {"type": "integer", "minimum": 0})";
        case ValueType::choice:
            return fmt::format(R"("enum": [{:?}])", fmt::join(words(spec.choices), ", "));
        default:
            return R"("type": "string")";
    }
}

/// A kind's rules apply only `if` the object is of that kind. With `oneOf` in its place, a validator would try each
/// subtree once for every kind.
std::string json_kind(const KindSpec& kind, unsigned minor) {
    std::vector<std::string> properties{R"("kind": true)"};
    std::vector<std::string_view> required;
    for (const AttributeSpec* spec : attributes_of(kind.kind, minor)) {
        properties.push_back(fmt::format(R"("{0}": {{"$ref": "#/definitions/{0}.value"}})", spec->name));
        if (spec->required.contains(kind.kind)) {
            required.push_back(spec->name);
        }
    }
    std::vector<std::string_view> names;
    std::vector<std::string> rules;
    for (const KindSpec* child : child_kinds_of(kind.kind, minor)) {
        names.push_back(child->name);
        rules.push_back(fmt::format(R"({{"$ref": "#/definitions/{}"}})", child->name));
    }
    if (!names.empty()) {
        properties.push_back(fmt::format(R"("children": {{"type": "array", "items": {{
          "type": "object", "required": ["kind"],
          "properties": {{"kind": {{"enum": [{:?}]}}}},
          "allOf": [
            {}
          ]
        }}}})",
                                         fmt::join(names, ", "), fmt::join(rules, ",\n            ")));
    }
    return fmt::format(R"("{0}": {{
      "description": {1:?},
      "if": {{"properties": {{"kind": {{"const": "{0}"}}}}}},
      "then": {{"required": [{2:?}], "additionalProperties": false, "properties": {{
        {3}
      }}}}
    }})",
                       kind.name, kind.doc, fmt::join(required, ", "), fmt::join(properties, ",\n        "));
}

}  // namespace

std::vector<const AttributeSpec*> attributes_of(Kind kind, unsigned minor) {
    std::vector<const AttributeSpec*> found;
    for (const AttributeSpec& spec : attribute_table()) {
        if (spec.on.contains(kind) && spec.since <= minor) {
            found.push_back(&spec);
        }
    }
    return found;
}

std::vector<const KindSpec*> child_kinds_of(Kind kind, unsigned minor) {
    std::vector<const KindSpec*> found;
    for (const KindSpec& spec : kind_table()) {
        if (spec.parents.contains(kind) && spec.since <= minor) {
            found.push_back(&spec);
        }
    }
    return found;
}

std::string xml_schema(unsigned minor) {
    std::string out = fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<!-- The topofile format {0} as XML. Generated from the kind and attribute tables; do not edit. -->
<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
  <xs:element name="topofile">
    <xs:complexType>
      <xs:sequence><xs:element name="machine" type="machine"/></xs:sequence>
      <xs:attribute name="version" type="xs:string" use="required" fixed="{0}"/>
    </xs:complexType>
  </xs:element>
)",
                                  fmt::format("{}.{}", format_major, minor));
    for (const KindSpec& kind : up_to(kind_table(), minor)) {
        out += xsd_kind(kind, minor);
    }
    for (const AttributeSpec& spec : up_to(attribute_table(), minor)) {
        out += fmt::format("  <xs:simpleType name=\"{}.value\">\n{}    {}\n  </xs:simpleType>\n", spec.name,
                           xsd_note(description(spec)), xsd_restriction(spec));
    }
    return out + "</xs:schema>\n";
}

std::string json_schema(unsigned minor) {
    std::vector<std::string> definitions;
    for (const KindSpec& kind : up_to(kind_table(), minor)) {
        definitions.push_back(json_kind(kind, minor));
    }
    for (const AttributeSpec& spec : up_to(attribute_table(), minor)) {
        definitions.push_back(
            fmt::format(R"("{}.value": {{"description": {:?}, {}}})", spec.name, description(spec), json_type(spec)));
    }
    return fmt::format(R"({{
  "$schema": "http://json-schema.org/draft-07/schema#",
  "$comment": "Generated from the kind and attribute tables; do not edit.",
  "title": "The topofile format {0} as JSON",
  "type": "object",
  "required": ["topofile", "machine"],
  "additionalProperties": false,
  "properties": {{
    "$schema": {{"type": "string"}},
    "topofile": {{"const": "{0}"}},
    "machine": {{
      "type": "object", "required": ["kind"],
      "properties": {{"kind": {{"const": "machine"}}}},
      "allOf": [{{"$ref": "#/definitions/machine"}}]
    }}
  }},
  "definitions": {{
    {1}
  }}
}}
)",
                       fmt::format("{}.{}", format_major, minor), fmt::join(definitions, ",\n    "));
}

}  // namespace topofile::test
