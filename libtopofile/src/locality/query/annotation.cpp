#include <fmt/format.h>
#include <topofile/annotation.hpp>
#include <topofile/query.hpp>

#include "base/text.hpp"
#include "locality/refuse.hpp"
#include "model/builder.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/select/selection.hpp"
#include "model/selector.hpp"

namespace topofile {
namespace {

constexpr std::size_t longest_name = 256;

using locality::refuse;

std::vector<Object> targets(const Topology& topology, std::string_view selector) {
    std::vector<Object> objects = select(topology, selector);
    if (objects.empty()) {
        throw Error(ErrorCode::bad_selector, fmt::format("{} matches nothing", in_quotes(selector)));
    }
    for (const Object object : objects) {
        if (!kinds::hardware.contains(object.kind())) {
            refuse(fmt::format("{} is a note or a relation; only hardware takes a name or a label", object.selector()));
        }
    }
    return objects;
}

/// Refuses a name that would not select this object, here or on a machine with more devices.
void check_name(const Topology& topology, Object object, std::string_view name) {
    if (name.size() > longest_name) {
        refuse(fmt::format("a name has at most {} bytes; use a label for longer text", longest_name));
    }
    if (const auto owner = topology.find(name)) {
        if (*owner != object && card_called(*owner) != object) {
            refuse(fmt::format("the name {} already stands for {}, {}", in_quotes(name), owner->selector(),
                               describe(*owner)));
        }
        return;
    }
    const std::string word = to_lower(name.substr(0, name.find(':')));
    if (is_keyword(name) || PciAddress::parse(name) || word == "all" || word == "allowed" ||
        objects_called(topology, word)) {
        refuse(fmt::format("the name {} would be read as a selector; choose another", in_quotes(name)));
    }
}

Topology with_text(const Topology& topology, std::span<const Object> objects, Key<std::string> key,
                   std::string_view text) {
    if (printable(text) != text) {
        refuse(fmt::format("{} is not one line of UTF-8 without control characters", in_quotes(text)));
    }
    Builder builder(topology);
    for (const Object object : objects) {
        if (text.empty()) {
            builder.object(object.index()).unset(key.id);
        } else {
            builder.object(object.index()).set(key, text);
        }
    }
    // Whatever the builder finds was reported when the topology was loaded.
    Problems known_already("");
    return std::move(builder).build(known_already);
}

}  // namespace

std::string name_of(Object object) {
    const Object device = card_called(object);
    if (const auto alias = object.get(attr::alias) ? object.get(attr::alias) : device.get(attr::alias)) {
        return std::string(*alias);
    }
    const auto address = device.get(attr::address);
    return address ? address->to_string() : object.selector();
}

Topology with_name(const Topology& topology, std::string_view selector, std::string_view name) {
    std::vector<Object> objects = targets(topology, selector);
    name = trim(name);
    if (objects.size() > 1 && !name.empty()) {
        refuse(fmt::format("{} matches {} objects, but a name stands for one; use a label for several",
                           in_quotes(selector), objects.size()));
    }
    for (Object& object : objects) {
        object = object.get(attr::alias) ? object : card_called(object);
    }
    if (!name.empty()) {
        check_name(topology, objects.front(), name);
    }
    return with_text(topology, objects, attr::alias, name);
}

Topology with_label(const Topology& topology, std::string_view selector, std::string_view label) {
    return with_text(topology, targets(topology, selector), attr::label, trim(label));
}

}  // namespace topofile
