#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace topofile::hwloc {

/// Writes XML the way hwloc's built-in parser needs it: attributes in double quotes on the tag's line, and elements
/// without content self-closed.
class Markup {
public:
    explicit Markup(std::string prologue) : text_(std::move(prologue)) {}

    /// `tag` must outlive the matching `close`.
    void open(std::string_view tag);
    /// These do nothing for `nullopt`.
    void attribute(std::string_view name, std::optional<std::string_view> value);
    void attribute(std::string_view name, std::optional<std::uint64_t> value);
    void close();
    void close_with(std::string_view content);

    [[nodiscard]] std::string text() && { return std::move(text_); }

private:
    void indent() { text_.append(2 * open_.size(), ' '); }

    std::string text_;
    std::vector<std::string_view> open_;
    bool in_start_tag_ = false;
};

}  // namespace topofile::hwloc
