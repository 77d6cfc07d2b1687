#pragma once
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <string>
#include <string_view>
#include <topofile/io.hpp>
#include <vector>

#include "support/support.hpp"

namespace topofile::test {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// The texts of `fixtures/reports`, such as `lspci.txt topo-m.txt`, one after another.
[[nodiscard]] std::string sample(std::string_view names);
/// Every sample but the XML, which says the same as the text of `-q`.
[[nodiscard]] std::string whole_ticket();
/// The test fails if it draws a warning.
[[nodiscard]] Topology report(const std::string& text);
[[nodiscard]] std::vector<std::string> warnings_of(const std::string& text);
[[nodiscard]] std::string refusal_of(const std::string& text);

/// The test fails if `from` is not there.
[[nodiscard]] std::string replaced(std::string text, std::string_view from, std::string_view to);
/// Without all from `from` up to `to`, or to the end.
[[nodiscard]] std::string without(std::string text, std::string_view from, std::string_view to = {});

/// For each selected object, the attributes in `names` as a file spells them, `-` where unknown, with blanks between.
[[nodiscard]] std::vector<std::string> rows(const Topology& topology, std::string_view selector,
                                            std::string_view names);
/// `object: message` for each change of at least that severity.
[[nodiscard]] std::vector<std::string> changes(const Topology& golden, const Topology& input,
                                               Severity least = Severity::error);
[[nodiscard]] std::string as_xml(const Topology& topology);

}  // namespace topofile::test
