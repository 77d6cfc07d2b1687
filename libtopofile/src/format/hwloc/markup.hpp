#pragma once
#include <cstdint>
#include <fmt/format.h>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace topofile::hwloc {

/// Writes XML the way hwloc's built-in parser needs it: attributes in double quotes on the tag's line, and elements
/// without content self-closed.
class Markup {
public:
    explicit Markup(std::string prologue) : text_(std::move(prologue)) {}

    /// `tag` must outlive the matching `close`.
    void open(std::string_view tag) {
        if (in_start_tag_) {
            text_ += ">\n";
        }
        indent();
        text_.append("<").append(tag);
        open_.push_back(tag);
        in_start_tag_ = true;
    }

    /// These do nothing for `nullopt`.
    void attribute(std::string_view name, std::optional<std::string_view> value) {
        if (value) {
            text_.append(" ").append(name).append("=\"");
            append_xml_escaped(text_, *value);
            text_ += '"';
        }
    }

    void attribute(std::string_view name, std::optional<std::uint64_t> value) {
        if (value) {
            attribute(name, fmt::format_int(*value).c_str());
        }
    }

    void close() {
        const std::string_view tag = open_.back();
        open_.pop_back();
        if (in_start_tag_) {
            text_ += "/>\n";
        } else {
            indent();
            text_.append("</").append(tag).append(">\n");
        }
        in_start_tag_ = false;
    }

    void close_with(std::string_view content) {
        text_ += '>';
        append_xml_escaped(text_, content);
        text_.append("</").append(open_.back()).append(">\n");
        open_.pop_back();
        in_start_tag_ = false;
    }

    [[nodiscard]] std::string text() && { return std::move(text_); }

private:
    void indent() { text_.append(2 * open_.size(), ' '); }

    std::string text_;
    std::vector<std::string_view> open_;
    bool in_start_tag_ = false;
};

}  // namespace topofile::hwloc
