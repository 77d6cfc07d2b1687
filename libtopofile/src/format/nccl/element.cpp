#include "format/nccl/element.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "format/nccl/capacity.hpp"
#include "format/nccl/conventions.hpp"
#include "model/devices.hpp"

namespace topofile::nccl {
namespace {

bool is_attribute_name(std::string_view name) {
    return !name.empty() && (name.front() < '0' || name.front() > '9') &&
           to_lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
}

void append(std::string& out, const Element& element, std::size_t indent) {
    out.append(indent, ' ').append("<").append(element.name);
    for (const auto& [name, value] : element.attributes) {
        out += fmt::format(" {}=\"{}\"", name, xml_escaped(value));
    }
    if (element.children.empty()) {
        out += "/>\n";
        return;
    }
    out += ">\n";
    for (const Element& child : element.children) {
        append(out, child, indent + 2);
    }
    out += fmt::format("{:{}}</{}>\n", "", indent, element.name);
}

}  // namespace

std::optional<std::string_view> Element::get(std::string_view attribute) const {
    const auto found = std::ranges::find_if(attributes, [&](const auto& known) { return known.first == attribute; });
    return found != attributes.end() ? std::optional<std::string_view>(found->second) : std::nullopt;
}

void Element::unset(std::string_view attribute) {
    std::erase_if(attributes, [&](const auto& known) { return known.first == attribute; });
}

void Element::set(std::string_view attribute, std::string value) {
    if (!get(attribute)) {
        attributes.emplace_back(attribute, std::move(value));
    }
}

void Element::restore(Object object) {
    for (const Object info : children_of_kind(object, Kind::info)) {
        const std::string_view key = info.get(attr::name).value_or("");
        const auto value = info.get(attr::value);
        // One attribute past the limit is enough for the refusal.
        if (value && key.starts_with(info_prefix) && is_attribute_name(key.substr(info_prefix.size())) &&
            attributes.size() <= most_attributes) {
            set(key.substr(info_prefix.size()), std::string(*value));
        }
    }
}

std::string to_text(const Element& system) {
    // NCCL's parser does not know the XML declaration, so there is none.
    std::string out;
    append(out, system, 0);
    return out;
}

}  // namespace topofile::nccl
