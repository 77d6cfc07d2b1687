#pragma once
#include <string>
#include <vector>

#include "model/versions.hpp"

/// The files that are made from the kind and attribute tables. schema_test.cpp compares and rewrites them.
namespace topofile::test {

[[nodiscard]] std::string xml_schema(unsigned minor);
[[nodiscard]] std::string json_schema(unsigned minor);
[[nodiscard]] std::string attribute_reference();

[[nodiscard]] std::vector<const AttributeSpec*> attributes_of(Kind kind, unsigned minor = format_minor);
[[nodiscard]] std::vector<const KindSpec*> child_kinds_of(Kind kind, unsigned minor = format_minor);

}  // namespace topofile::test
