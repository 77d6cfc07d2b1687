#include <algorithm>
#include <fmt/format.h>
#include <map>

#include "base/text.hpp"
#include "model/describe.hpp"
#include "model/slots.hpp"
#include "render/output/back_ends.hpp"
#include "render/output/html_boxes.hpp"
#include "render/output/html_page.hpp"
#include "render/output/html_script.hpp"
#include "render/output/style_block.hpp"

namespace topofile::drawing {
namespace {

/// What a mark is on, so that the list can be read without the picture.
std::string subject_of_marks(const Item& item) {
    if (item.objects.size() != 1) {
        return html::name_of_box(item);
    }
    const Object object = item.objects.front();
    if (object.kind() == Kind::machine) {
        return "The machine";
    }
    const std::string slot = object.kind() == Kind::pci ? slot_name(object) : "";
    return fmt::format("{} {}{}{}", object.selector(), describe(object), slot.empty() ? "" : ", slot ", slot);
}

/// The most serious first. Ranks are no news, and are left to the panel.
std::string list_of_marks(const Scene& scene) {
    std::map<Tone, std::vector<std::string>, std::greater<>> rows;
    for (std::size_t index = 0; index < scene.items.size(); ++index) {
        const Item& item = scene.items[index];
        for (const Note& mark : item.marks) {
            if (mark.tone > Tone::rank) {
                rows[mark.tone].push_back(
                    fmt::format(R"(<li style="--tone: {}"><a href="#{}" data-item="{}">{}</a> &mdash; {}</li>)",
                                html::css_color(scene.palette.paint(mark.tone).accent), item.id, index,
                                xml_escaped(subject_of_marks(item)), xml_escaped(mark.text)));
            }
        }
    }
    std::vector<std::string> counts;
    std::string list;
    for (const auto& [tone, lines] : rows) {
        counts.push_back(count_of(lines.size(), tone == Tone::info ? "note" : class_name(tone)));
        list += fmt::format("{}\n", fmt::join(lines, "\n"));
    }
    return rows.empty() ? ""
                        : fmt::format("<details open><summary>Marked: {}</summary><ul>\n{}</ul></details>\n",
                                      fmt::join(counts, ", "), list);
}

std::string page_header(const Scene& scene, std::string_view host, const RenderOptions& options) {
    std::string out =
        fmt::format("<header>\n<h1>{}</h1>\n",
                    host.empty() || host == scene.title
                        ? xml_escaped(scene.title)
                        : fmt::format("{} <small>{}</small>", xml_escaped(host), xml_escaped(scene.title)));
    if (options.golden && options.remarks.empty()) {
        out += "<p>Compared with a golden file.</p>\n";
    }
    for (const std::string& remark : options.remarks) {
        out += fmt::format("<p>{}</p>\n", xml_escaped(printable(remark)));
    }
    return out + list_of_marks(scene) + "</header>\n";
}

}  // namespace

std::string write_html(const Scene& scene, const Topology& topology, const RenderOptions& options) {
    const Palette& palette = scene.palette;
    const std::string host = printable(topology.machine().get(attr::host_name).value_or(""));
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{}</title>
<style>
:root {{ --paper: {}; --ink: {}; --muted: {}; --line: {}; --font: {}; color-scheme: {}; }}{}</style>
</head>
<body>
{}{}<main><div>{}</div></main>
<script id="objects" type="application/json">{}</script>
<script>{}</script>
</body>
</html>
)",
                       xml_escaped(host.empty() ? scene.title : host + " · " + scene.title),
                       html::css_color(palette.paper), html::css_color(palette.ink), html::css_color(palette.muted),
                       html::css_color(blend(palette.paper, palette.wire, 50)), font_families(palette),
                       palette.theme == Theme::dark ? "dark" : "light", html::style, page_header(scene, host, options),
                       html::controls, write_svg(scene, SvgUse::page), html::boxes_json(scene, topology, options),
                       html::script);
}

}  // namespace topofile::drawing
