#include "format/hwloc/infos.hpp"

#include <algorithm>
#include <bitset>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "format/hwloc/element.hpp"
#include "format/hwloc/vocabulary.hpp"

namespace topofile::hwloc {
namespace {

void add_unread(ObjectBuilder object, const Infos::Info& info) {
    const std::size_t colon = info.value.find(':');
    const ObjectBuilder unread = object.add(Kind::unread, info.at);
    unread.set(attr::topic, trim(info.value.substr(0, colon)));
    if (colon != std::string_view::npos) {
        unread.set(attr::reason, trim(info.value.substr(colon + 1)));
    }
}

const InfoSpec* spec_for(Kind kind, std::string_view name) {
    return row_where(info_table(), [&](const InfoSpec& spec) { return spec.on.contains(kind) && spec.name == name; });
}

/// An info is free text to hwloc, so one that does not hold the number that it should is no error.
void warn_if_no_number(const InfoSpec& spec, const Infos::Info& info, Problems& problems) {
    if (spec_of(spec.attribute).type == ValueType::number && !trim(info.value).empty()) {
        problems.warn(info.at,
                      fmt::format("info {}: expected a whole number{}, found {}; it is kept as text", spec.name,
                                  spec.spelling == Spelling::kibibytes ? " of KiB" : "", in_quotes(info.value)));
    }
}

}  // namespace

void Infos::read(pugi::xml_node element, Problems& problems) {
    for (const pugi::xml_node node : element.children("info")) {
        if (const Element info(node, problems); info.require("name")) {
            items_.push_back({.name = *info.text("name"), .value = node.attribute("value").value(), .at = info.at()});
        }
    }
}

std::optional<std::string_view> Infos::find(std::string_view name) const {
    const Info* const info = row_with(items_, &Info::name, name);
    return info ? std::optional(trim(info->value)) : std::nullopt;
}

std::optional<std::string_view> Infos::take(std::string_view name) {
    const auto value = find(name);
    if (value) {
        items_.erase(std::ranges::find(items_, name, &Info::name));
    }
    return value;
}

std::vector<Infos> Infos::take_records(std::span<const std::string_view> names) {
    std::vector<Infos> records;
    take_if([&](const Info& info) {
        if (std::ranges::find(names, info.name) == names.end()) {
            return false;
        }
        if (records.empty() || records.back().find(info.name)) {
            records.emplace_back();
        }
        records.back().items_.push_back(info);
        return true;
    });
    return records;
}

void Infos::give_attributes(std::string_view prefix, ObjectBuilder object, Problems& problems) {
    take_if([&](const Info& info) {
        const auto* spec = info.name.starts_with(prefix) ? attribute_named(info.name.substr(prefix.size())) : nullptr;
        if (!spec || !spec->on.contains(object.kind())) {
            return false;
        }
        object.set_parsed(*spec, info.value, info.at, problems);
        return true;
    });
}

void Infos::give_part(std::string_view part, ObjectBuilder object, Problems& problems) {
    give_attributes(fmt::format("{}{}.", own_prefix, part), object, problems);
}

void Infos::give_to(ObjectBuilder object, Problems& problems) {
    std::bitset<256> given;
    take_if([&](const Info& info) {
        const InfoSpec* const spec = spec_for(object.kind(), info.name);
        if (!spec || given[static_cast<std::size_t>(spec->attribute)]) {
            return false;
        }
        auto value = decode(*spec, info.value);
        if (!value) {
            warn_if_no_number(*spec, info, problems);
            return false;
        }
        given.set(static_cast<std::size_t>(spec->attribute));
        object.set_value(spec->attribute, std::move(*value));
        return true;
    });
    give_attributes(own_prefix, object, problems);
    for (const Info& info : items_) {
        if (info.name == unread_info) {
            add_unread(object, info);
        } else {
            keep_info(object, info.name, info.value, info.at);
        }
    }
    items_.clear();
}

void keep_info(ObjectBuilder object, std::string_view name, std::string_view value, Offset at) {
    const ObjectBuilder info = object.add(Kind::info, at);
    info.set(attr::name, name);
    info.set(attr::value, value);
}

}  // namespace topofile::hwloc
