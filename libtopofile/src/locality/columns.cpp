#include "locality/columns.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/text.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"

namespace topofile::locality {
namespace {

std::size_t width_of(std::string_view text) {
    return static_cast<std::size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

std::string csv_field(const std::string& text) {
    if (text.find_first_of(",\"") == std::string::npos) {
        return text;
    }
    return fmt::format("\"{}\"", fmt::join(split(text, '"'), "\"\""));
}

}  // namespace

std::string aligned(const std::vector<Row>& rows) {
    std::vector<std::size_t> widths;
    for (const Row& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], width_of(row[column]));
        }
    }
    std::string out;
    for (const Row& row : rows) {
        std::size_t padding = 0;
        for (std::size_t column = 0; column < row.size(); ++column) {
            if (!row[column].empty()) {
                out.append(padding, ' ').append(row[column]);
                padding = 0;
            }
            padding += widths[column] == 0 ? 0 : widths[column] - width_of(row[column]) + 2;
        }
        out += '\n';
    }
    return out;
}

std::string csv(const std::vector<Row>& rows) {
    std::string out;
    for (const Row& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            out.append(column == 0 ? "" : ",").append(csv_field(row[column]));
        }
        out += '\n';
    }
    return out;
}

std::string short_name(Object object) {
    if (const auto alias = object.get(attr::alias)) {
        return std::string(*alias);
    }
    return role_selector(object).value_or(object.selector());
}

std::string both_names(Object object) {
    const std::vector<std::string> names = object.kind() == Kind::pci ? os_names(object) : std::vector<std::string>{};
    return names.empty() ? short_name(object) : fmt::format("{} ({})", short_name(object), names.front());
}

}  // namespace topofile::locality
