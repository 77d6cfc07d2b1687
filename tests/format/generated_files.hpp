#pragma once
#include <string>
#include <vector>

#include "model/attributes.hpp"

/// The files that are made from the kind and attribute tables. schema_test.cpp compares and rewrites them.
namespace topofile::test {

[[nodiscard]] std::string xml_schema();
[[nodiscard]] std::string json_schema();
[[nodiscard]] std::string attribute_reference();

[[nodiscard]] std::vector<const AttributeSpec*> attributes_of(Kind kind);
[[nodiscard]] std::vector<const KindSpec*> child_kinds_of(Kind kind);

}  // namespace topofile::test
