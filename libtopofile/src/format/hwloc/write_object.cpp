// What all of hwloc's objects have in common.
#include <algorithm>
#include <fmt/format.h>
#include <span>

#include "format/hwloc/vocabulary.hpp"
#include "format/hwloc/writing.hpp"
#include "model/devices.hpp"
#include "model/values.hpp"

namespace topofile::hwloc {
namespace {

std::string to_base64(std::string_view bytes) {
    constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    for (std::size_t at = 0; at < bytes.size(); at += 3) {
        const std::string_view group = bytes.substr(at, 3);
        std::uint32_t bits = 0;
        for (std::size_t index = 0; index < 3; ++index) {
            bits = bits << 8 | (index < group.size() ? static_cast<unsigned char>(group[index]) : 0U);
        }
        for (std::size_t index = 0; index < 4; ++index) {
            text += index <= group.size() ? alphabet[bits >> (18 - 6 * index) & 63] : '=';
        }
    }
    return text;
}

/// hwloc takes only ASCII, and its built-in parser does not unescape content.
bool is_plain(char c) { return (c >= ' ' && c <= '~' && c != '<' && c != '>' && c != '&' && c != '"'); }

/// The writer of the object puts these back where they came from.
bool was_no_info(std::string_view name) {
    return name == kept::name || name == kept::dont_merge || name == kept::page_type || name == kept::package;
}

void add_known_infos(const Writing& writing, Facts& facts, InfoList& infos) {
    const Object object = facts.object();
    for (const InfoSpec& spec : info_table()) {
        const Value* const value = spec.on.contains(object.kind()) ? value_of(object, spec.attribute) : nullptr;
        if (!value || facts.is_taken(spec.attribute) ||
            !(spec.runtime.empty() || spec.runtime == object.get(attr::runtime))) {
            continue;
        }
        if (auto text = encode(spec, *value, writing.version)) {
            infos.push_back({.name = std::string(spec.name), .value = std::move(*text)});
            facts.mark_taken(spec.attribute);
        }
    }
}

void add_attributes_left(Writing& writing, const Facts& facts, std::string_view prefix, InfoList& infos) {
    for (const Slot& slot : slots_of(facts.object())) {
        if (!facts.is_taken(slot.id)) {
            const AttributeSpec& spec = spec_of(slot.id);
            infos.push_back({.name = fmt::format("{}{}", prefix, spec.name), .value = format_value(spec, slot.value)});
            writing.carried.insert(slot.id);
        }
    }
}

void write_misc(Writing& writing, Object misc) {
    Facts facts(misc);
    open_object(writing, "Misc", misc);
    write_names(writing, facts, misc.kind() == Kind::dimm ? "MemoryModule" : "");
    write_notes(writing, facts);
    close_object(writing, misc);
}

}  // namespace

void open_object(Writing& writing, std::string_view type, std::optional<Object> object,
                 std::optional<std::uint64_t> os_index) {
    Markup& out = writing.out;
    const std::uint64_t gp_index = object ? gp_index_of(*object) : writing.written.size() + ++writing.made_up_objects;
    out.open("object");
    // hwloc drops the attributes that come before the type.
    out.attribute("type", type);
    out.attribute("os_index", os_index);
    out.attribute("gp_index", gp_index);
    if (writing.version >= 3) {
        out.attribute("id", fmt::format("obj{}", gp_index));
    }
    if (object) {
        writing.written[object->index()] = true;
        writing.types[object->index()] = type;
    }
}

void write_sets(Writing& writing, const Sets& sets) {
    writing.out.attribute("cpuset", sets.cpus);
    writing.out.attribute("complete_cpuset", sets.cpus);
    writing.out.attribute("nodeset", sets.nodes);
    writing.out.attribute("complete_nodeset", sets.nodes);
}

void write_names(Writing& writing, Facts& facts, std::string_view usual_subtype) {
    const auto name = facts.take(attr::name);
    writing.out.attribute("name", name ? name : kept_info(facts.object(), kept::name));
    if (usual_subtype.empty()) {
        writing.out.attribute("subtype", facts.take(attr::subtype));
    } else {
        writing.out.attribute("subtype", usual_subtype);
        facts.take_if_equal(attr::subtype, usual_subtype);
    }
}

void add_kept_infos(Writing& writing, Object object, InfoList& infos) {
    for (const Object child : object.children()) {
        if (child.kind() == Kind::info) {
            const auto name = child.get(attr::name);
            const auto value = child.get(attr::value);
            // The anonymiser leaves an info without its value.
            if (name && value && !was_no_info(*name)) {
                infos.push_back({.name = std::string(*name), .value = std::string(*value)});
            }
            writing.written[child.index()] = true;
        } else if (child.kind() == Kind::unread) {
            const auto reason = child.get(attr::reason);
            infos.push_back(
                {.name = std::string(unread_info),
                 .value = fmt::format("{}{}{}", *child.get(attr::topic), reason ? ": " : "", reason.value_or(""))});
            writing.written[child.index()] = true;
        }
    }
}

void add_infos(Writing& writing, Facts& facts, InfoList& infos) {
    add_known_infos(writing, facts, infos);
    add_kept_infos(writing, facts.object(), infos);
    add_attributes_left(writing, facts, own_prefix, infos);
}

void add_part(Writing& writing, const Facts& facts, std::string_view part, InfoList& infos) {
    add_attributes_left(writing, facts, fmt::format("{}{}.", own_prefix, part), infos);
    writing.written[facts.object().index()] = true;
}

void write_infos(Writing& writing, const InfoList& infos) {
    for (const InfoText& info : infos) {
        writing.out.open("info");
        writing.out.attribute("name", info.name);
        writing.out.attribute("value", info.value);
        writing.out.close();
    }
}

void write_userdata(Writing& writing, Object object) {
    for (const Object child : children_of_kind(object, Kind::userdata)) {
        std::string text(child.get(attr::value).value_or(""));
        bool encoded = child.get(attr::encoding).has_value();
        if (!std::ranges::all_of(text, is_plain) || (encoded && text.size() % 4 != 0)) {
            text = to_base64(text);
            encoded = true;
        }
        const std::size_t digits = text.find_last_not_of('=') + 1;
        writing.out.open("userdata");
        writing.out.attribute("name", child.get(attr::name));
        writing.out.attribute("length", encoded ? digits * 3 / 4 : text.size());
        if (encoded) {
            writing.out.attribute("encoding", "base64");
        }
        if (text.empty()) {
            writing.out.close();
        } else {
            writing.out.close_with(text);
        }
        writing.written[child.index()] = true;
    }
}

void write_notes(Writing& writing, Facts& facts, InfoList infos) {
    add_infos(writing, facts, infos);
    write_infos(writing, infos);
    write_userdata(writing, facts.object());
}

void close_object(Writing& writing, std::optional<Object> object) {
    for (const Object child : object ? object->children() : std::span<const Object>()) {
        if (child.kind() == Kind::misc || child.kind() == Kind::dimm) {
            write_misc(writing, child);
        }
    }
    writing.out.close();
}

}  // namespace topofile::hwloc
