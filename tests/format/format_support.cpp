#include "format/format_support.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace topofile::test {

Topology parsed(std::string bytes) {
    Diagnostics warnings;
    Topology topology = parse(std::move(bytes), "in", warnings);
    EXPECT_THAT(messages(warnings), testing::IsEmpty());
    return topology;
}

std::string refusal_of(std::string bytes) {
    Diagnostics warnings;
    return error_of([&] { std::ignore = parse(std::move(bytes), "in", warnings); });
}

std::vector<std::string> findings_in(std::string_view bytes) {
    const TempDir folder;
    std::vector<std::string> lines;
    for (const Diagnostic& finding : validate(folder.write("in", bytes))) {
        lines.push_back(fmt::format("{}:{}: {}", finding.where.line, finding.where.column, finding.message));
    }
    return lines;
}

std::string written(const Topology& topology, Format format) {
    Diagnostics losses;
    return serialize(topology, {.format = format}, losses);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    EXPECT_NE(text.find(from), std::string::npos) << from;
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
    return text;
}

}  // namespace topofile::test
