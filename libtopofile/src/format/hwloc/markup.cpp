#include "format/hwloc/markup.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace topofile::hwloc {

void Markup::open(std::string_view tag) {
    if (in_start_tag_) {
        text_ += ">\n";
    }
    indent();
    text_.append("<").append(tag);
    open_.push_back(tag);
    in_start_tag_ = true;
}

void Markup::attribute(std::string_view name, std::optional<std::string_view> value) {
    if (value) {
        text_.append(" ").append(name).append("=\"");
        append_xml_escaped(text_, *value);
        text_ += '"';
    }
}

void Markup::attribute(std::string_view name, std::optional<std::uint64_t> value) {
    if (value) {
        attribute(name, fmt::format_int(*value).c_str());
    }
}

void Markup::close() {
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

void Markup::close_with(std::string_view content) {
    text_ += '>';
    append_xml_escaped(text_, content);
    text_.append("</").append(open_.back()).append(">\n");
    open_.pop_back();
    in_start_tag_ = false;
}

}  // namespace topofile::hwloc
