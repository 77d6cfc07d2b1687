#include "render/output/html_boxes.hpp"

#include <fmt/format.h>

#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/values.hpp"
#include "render/figure/figure.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing::html {
namespace {

/// All that finds an object as a whole word, its own selector first.
std::vector<std::string> names_of(Object object, const PartLocation& location) {
    std::vector<std::string> names{object.selector()};
    if (const auto address = object.get(attr::address)) {
        const std::string full = address->to_string();
        names.insert(names.end(), {full, full.substr(full.find(':') + 1)});
    }
    if (const auto role = role_selector(object)) {
        names.push_back(*role);
    }
    for (const auto key : {attr::name, attr::alias, attr::serial, attr::uuid}) {
        if (const auto name = object.get(key)) {
            names.emplace_back(*name);
        }
    }
    if (!location.slot.empty()) {
        names.insert(names.end(), {location.slot, "slot:" + location.slot});
    }
    return names;
}

/// Writes an object, and the pieces of it that have no box of their own.
void write_object(JsonWriter& json, Object object) {
    const PartLocation location = location_of(object);
    const auto labelled = [](const std::string& label, const std::string& text) {
        return text.empty() ? text : label + text;
    };
    json.begin_object().array_field("names", names_of(object, location)).field("description", describe(object));
    if (!location.slot.empty() || !location.serial.empty()) {
        json.field("place", phrases({labelled("Slot: ", location.slot), labelled("Serial: ", location.serial)}));
    }
    json.key("attributes").begin_array();
    for (const Slot& slot : slots_of(object)) {
        const AttributeSpec& spec = spec_of(slot.id);
        json.begin_array().value(spec.name).value(display_value(spec, slot.value)).end_array();
    }
    json.end_array().end_object();
    for (const Object child : object.children()) {
        if (kinds::hardware.contains(child.kind()) && drawn_as(child) != child) {
            write_object(json, child);
        }
    }
}

/// For each item, the objects without a box that are found at it. A bridge is found at the first box below it, and
/// anything else at the nearest above, unless the user had things left out.
std::vector<std::vector<Object>> objects_nearby(const Scene& scene, const Topology& topology, bool only_bridges) {
    std::vector<std::optional<std::size_t>> item_of(topology.objects().size());
    for (std::size_t index = scene.items.size(); index-- > 0;) {
        for (const Object object : scene.items[index].ghost ? std::span<const Object>() : scene.items[index].objects) {
            item_of.at(object.index()) = index;
        }
    }
    std::vector<std::vector<Object>> nearby(scene.items.size());
    const auto put = [&](Object object, std::size_t item) {
        item_of[object.index()] = item;
        nearby[item].push_back(object);
    };
    for (const Object function : topology.all(Kind::pci)) {
        const auto item = item_of[function.index()];
        for (Object above = *function.parent(); item && !item_of[above.index()] && above.parent();
             above = *above.parent()) {
            put(above, *item);
        }
    }
    for (const Object object : only_bridges ? std::span<const Object>() : topology.objects()) {
        const auto item = object.parent() ? item_of[object.parent()->index()] : std::nullopt;
        if (item && !item_of[object.index()] && kinds::hardware.contains(object.kind()) && drawn_as(object) == object) {
            put(object, *item);
        }
    }
    return nearby;
}

void write_marks(JsonWriter& json, const Item& item, const Palette& palette) {
    json.key("marks").begin_array();
    for (const Note& mark : item.marks) {
        json.begin_object().field("text", mark.text).field("color", css_color(palette.paint(mark.tone).accent));
        json.key("ranks").begin_array();
        for (const CpuSet::Range& range : mark.ranks.ranges()) {
            json.begin_array().value(range.first).value(range.last).end_array();
        }
        json.end_array().end_object();
    }
    json.end_array();
}

void write_objects(JsonWriter& json, std::string_view key, const std::vector<Object>& objects) {
    json.key(key).begin_array();
    for (const Object object : objects) {
        write_object(json, object);
    }
    json.end_array();
}

std::string on_one_safe_line(std::string_view indented) {
    std::string out;
    for (const std::string_view line : split(indented, '\n')) {
        for (const char byte : trim(line)) {
            out += byte == '<' ? "\\u003c" : std::string_view(&byte, 1);
        }
    }
    return out;
}

}  // namespace

std::string css_color(Color color) { return fmt::format("#{:06x}", color.rgb); }

std::string name_of_box(const Item& item) {
    return item.name.empty() && !item.labels.empty() ? item.labels.front().text : item.name;
}

std::string boxes_json(const Scene& scene, const Topology& topology, const RenderOptions& options) {
    const bool whole = options.only.empty() && options.hide.empty() &&
                       (options.view == PictureView::all || options.view == PictureView::block);
    const auto nearby = objects_nearby(scene, topology, !whole);
    JsonWriter json;
    json.begin_array();
    for (std::size_t index = 0; index < scene.items.size(); ++index) {
        const Item& item = scene.items[index];
        if (item.objects.empty()) {
            continue;
        }
        const Rect at = item.bounds;
        json.begin_object().field("item", index).field("name", name_of_box(item)).field("ghost", item.ghost);
        json.key("bounds").begin_object().field<double>("x", at.x).field<double>("y", at.y);
        json.field<double>("width", at.width).field<double>("height", at.height).end_object();
        write_marks(json, item, scene.palette);
        write_objects(json, "objects", item.objects);
        write_objects(json, "nearby", nearby[index]);
        json.end_object();
    }
    return on_one_safe_line(json.end_array().finish());
}

}  // namespace topofile::drawing::html
