// What all of hwloc's objects have in common.
#include <algorithm>
#include <array>
#include <cstring>
#include <fmt/format.h>

#include "base/text.hpp"
#include "format/hwloc/reading.hpp"
#include "format/hwloc/vocabulary.hpp"
#include "format/xml_document.hpp"

namespace topofile::hwloc {
namespace {

// clang-format off
constexpr auto known_attributes = std::to_array<std::string_view>({
    "type", "os_index", "cpuset", "complete_cpuset", "nodeset", "complete_nodeset", "gp_index", "id", "depth",
    "cache_size", "cache_linesize", "cache_associativity", "cache_type", "cache_inclusive", "online_cpuset",
    "allowed_cpuset", "allowed_nodeset", "os_level", "name", "subtype", "local_memory", "kind", "subkind", "pci_busid",
    "pci_type", "pci_link_speed", "bridge_type", "bridge_pci", "osdev_type"});
// clang-format on

constexpr std::size_t most_repeats = 256;

/// What hwloc writes for an unknown `os_index` where it does not leave it out.
constexpr std::uint64_t unknown_index = UINT32_MAX;

/// The other sets mostly repeat `cpuset` or `nodeset`, and then need no second parse.
void check_other_sets(Reading& reading, const Source& source) {
    const pugi::xml_node xml = source.element.node();
    const char* const cpus = xml.attribute("cpuset").value();
    const char* const nodes = xml.attribute("nodeset").value();
    for (const pugi::xml_attribute attribute : xml.attributes()) {
        const std::string_view name = attribute.name();
        const char* const plain = name.ends_with("_cpuset") ? cpus : name.ends_with("_nodeset") ? nodes : nullptr;
        if (!plain || std::strcmp(plain, attribute.value()) == 0) {
            continue;
        }
        const auto set = source.element.set(attribute.name());
        const bool is_level = source.type.type == Type::package || source.type.type == Type::core;
        if (set && source.cpus && is_level && name == "complete_cpuset") {
            reading.placed_but_absent |= *set - *source.cpus;
        }
    }
}

void keep_unknown_attributes(Reading& reading, pugi::xml_node xml, ObjectBuilder object) {
    for (const pugi::xml_attribute attribute : xml.attributes()) {
        const std::string_view name = attribute.name();
        if (std::ranges::find(known_attributes, name) != known_attributes.end()) {
            continue;
        }
        const Offset at = XmlDocument::offset_of(xml, attribute);
        if (const std::string hint = did_you_mean(name, known_attributes); !hint.empty()) {
            reading.problems.warn(at, fmt::format("unknown attribute {}{}", in_quotes(name), hint));
        }
        keep_info(object, fmt::format("{}{}", kept::prefix, name), attribute.value(), at);
    }
}

void read_userdata(const Element& element, ObjectBuilder object) {
    const ObjectBuilder userdata = object.add(Kind::userdata, element.at());
    userdata.set(attr::name, element.text("name"));
    element.number("length");
    const auto encoding = element.text("encoding");
    if (encoding == "base64") {
        userdata.set(attr::encoding, encoding);
        userdata.set(attr::value, fmt::to_string(fmt::join(words(element.content()), "")));
        return;
    }
    if (encoding && encoding != "normal") {
        element.reject("encoding", "base64 or normal");
    }
    userdata.set(attr::value, element.content());
}

}  // namespace

void Reading::limit_repeats(std::size_t count, std::string_view what, Offset at) {
    if (count > most_repeats) {
        problems.fail(ErrorCode::limit, at, fmt::format("more than the limit of {} {}", most_repeats, what));
    }
}

const Entry* Reading::entry_with(std::uint64_t gp_index) {
    if (entry_by_gp_index.empty()) {
        for (std::size_t index = 0; index < entries.size(); ++index) {
            if (entries[index].gp_index) {
                entry_by_gp_index.emplace(*entries[index].gp_index, index);
            }
        }
    }
    const auto found = entry_by_gp_index.find(gp_index);
    return found == entry_by_gp_index.end() ? nullptr : &entries[found->second];
}

std::optional<Source> read_source(Reading& reading, pugi::xml_node xml) {
    const Element element(xml, reading.problems);
    if (!element.require("type")) {
        return std::nullopt;
    }
    const auto type = parse_type(*element.text("type"));
    if (!type) {
        element.reject("type", "one of hwloc's object types, such as Package, L2Cache or PCIDev");
        return std::nullopt;
    }
    Source source{.element = element,
                  .type = *type,
                  .os_index = element.text("os_index") == "-1" ? std::nullopt : element.number("os_index"),
                  .name = element.text("name"),
                  .subtype = element.text("subtype"),
                  .cpus = element.set("cpuset"),
                  .nodes = element.set("nodeset")};
    if (source.os_index == unknown_index) {
        source.os_index.reset();
    }
    if (source.cpus && element.text("cpuset")->find('.') != std::string_view::npos) {
        element.reject("cpuset", "a finite set of CPUs");
        source.cpus.reset();
    }
    check_other_sets(reading, source);
    source.infos.read(xml, reading.problems);
    if (reading.version == 1 && !source.subtype) {
        source.subtype = source.infos.take(source.infos.find("CoProcType") ? "CoProcType" : "Type");
    }
    return source;
}

void give_rest(Reading& reading, Source& source, ObjectBuilder object) {
    const pugi::xml_node xml = source.element.node();
    if (source.name && spec_of(AttributeId::name).on.contains(object.kind())) {
        object.set(attr::name, source.name);
    } else if (source.name && !source.name->empty()) {
        keep_info(object, kept::name, *source.name);
    }
    object.set(attr::subtype, source.subtype);
    keep_unknown_attributes(reading, xml, object);
    source.infos.give_to(object, reading.problems);
    for (const pugi::xml_node userdata : xml.children("userdata")) {
        read_userdata(Element(userdata, reading.problems), object);
    }
}

}  // namespace topofile::hwloc
