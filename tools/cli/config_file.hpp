#pragma once
#include <string>
#include <topofile/diagnostics.hpp>
#include <vector>

namespace topofile::cli {

/// One `key = value` of a config file, without comments. A list may take several lines.
struct Statement {
    struct Line {
        /// Where it starts in `text`.
        std::size_t offset = 0;
        Location where;
    };
    /// The `[section]` line that it stands under, if any.
    std::string section;
    std::string text;
    std::vector<Line> lines;

    /// The line of each of its values, which are given in order.
    [[nodiscard]] std::vector<Location> locate(const std::vector<std::string>& values) const;
};

/// Throws Error if the file is unreadable or no text, or a list is never closed.
[[nodiscard]] std::vector<Statement> read_statements(const std::string& file);

}  // namespace topofile::cli
