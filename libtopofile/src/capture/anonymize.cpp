#include "capture/anonymize.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <topofile/capture.hpp>

#include "model/builder.hpp"
#include "model/values.hpp"

namespace topofile {
namespace sysfs {
namespace {

constexpr std::size_t mac_digits = 12;
constexpr std::string_view hex_letters = "0123456789abcdefABCDEF";
constexpr std::string_view uuid_shape = "00000000-0000-0000-0000-000000000000";

/// Nothing in these is known to be harmless.
constexpr KindSet dropped_kinds = kinds::imported_text | KindSet{Kind::unknown};
/// These have names that a person may have chosen.
constexpr KindSet freely_named{Kind::misc, Kind::group, Kind::matrix, Kind::access};
constexpr std::array<std::string_view, 7> names_that_hwloc_gives{
    "NUMALatency", "NVLinkBandwidth", "XGMIBandwidth", "XGMIHops", "XeLinkBandwidth", "Capacity", "Locality"};

bool starts_with_uuid(std::string_view text) {
    return text.size() >= uuid_shape.size() &&
           std::ranges::equal(uuid_shape, text.substr(0, uuid_shape.size()), [](char shape, char letter) {
               return shape == '-' ? letter == '-' : hex_letters.find(letter) != hex_letters.npos;
           });
}

std::string anonymous_name(Object object, const std::string& name, NameMask& mask) {
    if (!freely_named.contains(object.kind())) {
        return mask.apply(name);
    }
    if (std::ranges::find(names_that_hwloc_gives, name) != names_that_hwloc_gives.end()) {
        return name;
    }
    return fmt::format("{}{}", to_string(object.kind()), mask.number_for(name));
}

void copy_harmless(Object object, ObjectBuilder copy, NameMask& mask) {
    for (const Slot& slot : slots_of(object)) {
        const AttributeSpec& spec = spec_of(slot.id);
        if (spec.identifying || (slot.id == AttributeId::subtype && object.kind() == Kind::misc)) {
            continue;
        }
        if (slot.id == AttributeId::name) {
            copy.set(attr::name, anonymous_name(object, std::get<std::string>(slot.value), mask));
        } else if (spec.type == ValueType::reference || spec.type == ValueType::references) {
            copy.set_value(slot.id, mask.apply(std::get<std::string>(slot.value)));
        } else {
            copy.set_value(slot.id, slot.value);
        }
    }
    for (const Object child : object.children()) {
        if (!dropped_kinds.contains(child.kind())) {
            copy_harmless(child, copy.add(child.kind()), mask);
        }
    }
}

}  // namespace

std::size_t NameMask::number_for(std::string_view secret) {
    return numbers_.emplace(secret, numbers_.size()).first->second;
}

std::string NameMask::apply(std::string_view text) {
    std::string masked;
    while (!text.empty()) {
        const std::size_t digits =
            masked.ends_with('x') ? text.substr(0, text.find_first_not_of(hex_letters)).size() : 0;
        const std::size_t secret = starts_with_uuid(text) ? uuid_shape.size() : digits >= mac_digits ? digits : 0;
        if (secret > 0) {
            masked += std::to_string(number_for(text.substr(0, secret)));
        } else {
            masked += text.front();
        }
        text.remove_prefix(std::max<std::size_t>(secret, 1));
    }
    return masked;
}

Topology anonymize_with(const Topology& topology, NameMask& mask) {
    Builder builder;
    builder.reserve(topology.objects().size());
    builder.set_minor_version(minor_version_of(topology.machine()));
    copy_harmless(topology.machine(), builder.machine(), mask);
    // Whatever the original contradicts was reported when it was made.
    Problems reported_before("");
    return std::move(builder).build(reported_before);
}

}  // namespace sysfs

Topology anonymize(const Topology& topology) {
    sysfs::NameMask mask;
    return sysfs::anonymize_with(topology, mask);
}

}  // namespace topofile
