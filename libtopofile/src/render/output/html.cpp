#include <fmt/format.h>

#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/values.hpp"
#include "render/figure/figure.hpp"
#include "render/output/back_ends.hpp"
#include "render/output/html_page.hpp"

namespace topofile::drawing {
namespace {

/// Every selector that finds an object, its own first.
std::vector<std::string> names_of(Object object) {
    std::vector<std::string> names{object.selector()};
    if (const auto address = object.get(attr::address)) {
        const std::string full = address->to_string();
        names.insert(names.end(), {full, full.substr(full.find(':') + 1)});
    }
    if (const auto role = role_selector(object)) {
        names.push_back(*role);
    }
    for (const auto key : {attr::name, attr::alias}) {
        if (const auto name = object.get(key)) {
            names.emplace_back(*name);
        }
    }
    return names;
}

/// Writes an object, and the pieces of it that have no box of their own.
void write_object(JsonWriter& json, Object object) {
    json.begin_object().array_field("names", names_of(object)).field("description", describe(object));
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

/// JSON on one line and without `<`, so that no name can end the script element that holds it.
std::string objects_of(const Scene& scene) {
    JsonWriter json;
    json.begin_array();
    for (std::size_t index = 0; index < scene.items.size(); ++index) {
        if (const Item& item = scene.items[index]; !item.objects.empty()) {
            json.begin_object().field("item", index).key("objects").begin_array();
            for (const Object object : item.objects) {
                write_object(json, object);
            }
            json.end_array().end_object();
        }
    }
    const std::string indented = json.end_array().finish();
    std::string out;
    for (const std::string_view line : split(indented, '\n')) {
        for (const char byte : trim(line)) {
            out += byte == '<' ? "\\u003c" : std::string_view(&byte, 1);
        }
    }
    return out;
}

}  // namespace

std::string write_html(const Scene& scene, const Topology& /*topology*/, const RenderOptions& /*options*/) {
    const Palette& palette = scene.palette;
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{}</title>
<style>
:root {{ --paper: #{:06x}; --ink: #{:06x}; --muted: #{:06x}; --line: #{:06x}; color-scheme: {}; }}{}</style>
</head>
<body>
{}<main>
{}</main>
{}<script id="objects" type="application/json">{}</script>
<script>{}</script>
</body>
</html>
)",
                       xml_escaped(scene.title), palette.paper.rgb, palette.ink.rgb, palette.muted.rgb,
                       blend(palette.paper, palette.wire, 50).rgb, palette.theme == Theme::dark ? "dark" : "light",
                       html::style, html::controls, write_svg(scene, SvgUse::page), html::panel, objects_of(scene),
                       html::script);
}

}  // namespace topofile::drawing
