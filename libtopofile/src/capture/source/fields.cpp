#include "capture/source/fields.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace topofile::sysfs {
namespace {

std::string_view field_name(std::string_view line, char separator) {
    return trim(line.substr(0, line.find(separator)));
}

}  // namespace

std::string_view take_line(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    return line;
}

std::optional<std::string_view> field(std::string_view text, std::string_view name, char separator) {
    while (!text.empty()) {
        const std::string_view line = take_line(text);
        if (const std::size_t at = line.find(separator); at != line.npos && field_name(line, separator) == name) {
            const std::string_view value = trim(line.substr(at + 1));
            return value.empty() ? std::nullopt : std::optional(value);
        }
    }
    return std::nullopt;
}

std::optional<std::uint64_t> number_field(std::string_view text, std::string_view name, char separator) {
    return parse_unsigned(field(text, name, separator).value_or(""));
}

std::string only_fields(std::string_view text, std::span<const std::string_view> names, char separator) {
    std::string kept;
    while (!text.empty()) {
        const std::string_view line = take_line(text);
        if (trim(line).empty() || std::find(names.begin(), names.end(), field_name(line, separator)) != names.end()) {
            kept.append(line).push_back('\n');
        }
    }
    return kept;
}

}  // namespace topofile::sysfs
