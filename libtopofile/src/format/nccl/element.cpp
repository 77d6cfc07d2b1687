#include "format/nccl/element.hpp"

#include <algorithm>
#include <topofile/diagnostics.hpp>

#include "base/text.hpp"
#include "format/nccl/conventions.hpp"
#include "model/devices.hpp"

namespace topofile::nccl {
namespace {

/// The sizes of the arrays that NCCL parses into.
constexpr std::size_t most_elements = 256;
constexpr std::size_t most_attributes = 16;
constexpr std::size_t longest_string = 255;

void check_limit(std::size_t count, std::size_t most, std::string_view what, std::string_view holder) {
    if (count > most) {
        throw Error(ErrorCode::limit, fmt::format("cannot write NCCL XML: NCCL reads at most {} {}, and {} has {}",
                                                  most, what, holder, count));
    }
}

std::size_t count_elements(const Element& element) {
    std::size_t count = 1;
    for (const Element& child : element.children) {
        count += count_elements(child);
    }
    return count;
}

bool is_attribute_name(std::string_view name) {
    return !name.empty() && (name.front() < '0' || name.front() > '9') &&
           to_lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
}

void append(std::string& out, const Element& element, std::size_t indent) {
    const std::string tag = fmt::format("a <{}>", element.name);
    check_limit(element.attributes.size(), most_attributes, "attributes of an element", tag);
    out.append(indent, ' ').append("<").append(element.name);
    for (const auto& [name, value] : element.attributes) {
        const std::string text = xml_escaped(value);
        check_limit(std::max(name.size(), text.size()), longest_string, "characters of a string", "one in " + tag);
        out += fmt::format(" {}=\"{}\"", name, text);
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

void Element::set(std::string_view attribute, std::string value) {
    if (std::ranges::none_of(attributes, [&](const auto& known) { return known.first == attribute; })) {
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
    check_limit(count_elements(system), most_elements, "elements", "this machine");
    // NCCL's parser does not know the XML declaration, so there is none.
    std::string out;
    append(out, system, 0);
    return out;
}

}  // namespace topofile::nccl
