#include "format/hwloc/element.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/cpu_mask.hpp"
#include "base/text.hpp"
#include "format/xml_document.hpp"

namespace topofile::hwloc {

Offset Element::at() const { return XmlDocument::offset_of(node_); }

Offset Element::at(const char* name) const {
    const pugi::xml_attribute attribute = node_.attribute(name);
    return attribute.empty() ? at() : XmlDocument::offset_of(node_, attribute);
}

std::optional<std::string_view> Element::text(const char* name) const {
    const pugi::xml_attribute attribute = node_.attribute(name);
    return attribute.empty() ? std::nullopt : std::optional(trim(attribute.value()));
}

std::optional<std::uint64_t> Element::number(const char* name, std::uint64_t max) const {
    const auto found = text(name);
    if (!found) {
        return std::nullopt;
    }
    if (const auto value = parse_unsigned(*found); value && *value <= max) {
        return value;
    }
    reject(name, max == UINT64_MAX ? "a whole number" : fmt::format("a whole number from 0 to {}", max));
    return std::nullopt;
}

std::optional<double> Element::real(const char* name) const {
    const auto found = text(name);
    if (!found) {
        return std::nullopt;
    }
    // hwloc 1 wrote numbers in the user's locale.
    std::string digits(*found);
    std::replace(digits.begin(), digits.end(), ',', '.');
    if (const auto value = parse_real(digits); value && *value >= 0) {
        return value;
    }
    reject(name, "a number of 0 or more");
    return std::nullopt;
}

std::optional<CpuSet> Element::set(const char* name) const {
    const auto found = text(name);
    auto value = found ? parse_bitmap(*found) : std::nullopt;
    if (found && !value) {
        reject(name, fmt::format("a bitmap such as 0x000000ff, with no bit above {}", CpuSet::highest));
    }
    return value;
}

std::string Element::content() const {
    std::string joined;
    for (const pugi::xml_node part : node_.children()) {
        joined += part.value();
    }
    return joined;
}

bool Element::require(const char* name) const {
    const bool present = !node_.attribute(name).empty();
    if (!present) {
        problems_->bad_value(at(), fmt::format("<{}> lacks the attribute {}", node_.name(), name));
    }
    return present;
}

void Element::reject(const char* name, std::string_view expected) const {
    problems_->bad_value(
        at(name), fmt::format("{}: expected {}, found {}", name, expected, in_quotes(node_.attribute(name).value())));
}

std::optional<CpuSet> parse_bitmap(std::string_view text) {
    constexpr std::string_view endless = "0xf...f";
    if (text.size() < endless.size() || text[3] != '.') {
        return text.empty() ? std::nullopt : parse_mask(text);
    }
    const std::string_view rest = text.substr(endless.size());
    if (to_lower(text.substr(0, endless.size())) != endless || !(rest.empty() || rest.starts_with(','))) {
        return std::nullopt;
    }
    auto set = rest.empty() ? CpuSet() : parse_mask(rest.substr(1));
    const auto first_endless = 32 * std::count(rest.begin(), rest.end(), ',');
    if (set && first_endless <= CpuSet::highest) {
        set->add(static_cast<std::uint32_t>(first_endless), CpuSet::highest);
    }
    return set;
}

}  // namespace topofile::hwloc
