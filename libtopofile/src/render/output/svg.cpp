#include <fmt/compile.h>
#include <fmt/format.h>

#include "base/text.hpp"
#include "render/output/back_ends.hpp"

namespace topofile::drawing {
namespace {

void append_stroke(std::string& out, Color color, int width, bool dashed) {
    fmt::format_to(std::back_inserter(out), FMT_COMPILE(R"( stroke="#{:06x}")"), color);
    if (width != 1) {
        fmt::format_to(std::back_inserter(out), FMT_COMPILE(R"( stroke-width="{}")"), width);
    }
    if (dashed) {
        fmt::format_to(std::back_inserter(out), FMT_COMPILE(R"( stroke-dasharray="{}")"), dash_length);
    }
}

/// An outline lies just inside its box, where it covers whole pixels.
void append_box(std::string& out, const Box& box) {
    const int stroke = box.stroke_width();
    const std::string_view half = stroke % 2 == 1 ? ".5" : "";
    fmt::format_to(std::back_inserter(out),
                   FMT_COMPILE(R"(<rect x="{}{}" y="{}{}" width="{}" height="{}" rx="{}" fill="#{:06x}")"),
                   box.rect.x + stroke / 2, half, box.rect.y + stroke / 2, half, box.rect.width - stroke,
                   box.rect.height - stroke, box.radius, box.fill);
    if (stroke > 0) {
        append_stroke(out, box.stroke, stroke, box.outline == Outline::dashed);
    }
    out += "/>\n";
}

void append_wire(std::string& out, const Wire& wire) {
    const std::string_view half = wire.width % 2 == 1 ? ".5" : "";
    out += R"(<path d=")";
    for (std::size_t index = 0; index < wire.points.size(); ++index) {
        const char command = index == 0 ? 'M' : index > 1 ? ' ' : wire.curved ? 'C' : 'L';
        fmt::format_to(std::back_inserter(out), FMT_COMPILE("{}{}{},{}{}"), command, wire.points[index].x, half,
                       wire.points[index].y, half);
    }
    out += R"(" fill="none")";
    append_stroke(out, wire.color, wire.width, wire.dashed);
    out += "/>\n";
}

/// `textLength` holds the text to its measured width in a viewer that has to use another font.
void append_label(std::string& out, const Label& label) {
    fmt::format_to(
        std::back_inserter(out),
        FMT_COMPILE(
            R"(<text x="{}" y="{}" font-size="{}"{} fill="#{:06x}" textLength="{}" lengthAdjust="spacingAndGlyphs">)"),
        label.rect.x, label.baseline(), font_size(label.font), is_bold(label.font) ? R"( font-weight="bold")" : "",
        label.color, label.rect.width);
    append_xml_escaped(out, label.text);
    out += "</text>\n";
}

}  // namespace

std::string write_svg(const Scene& scene) {
    std::string out =
        fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
                    R"(font-family="'Liberation Sans', Arial, Helvetica, sans-serif">)"
                    "\n<title>{2}</title>\n"
                    R"(<rect width="{0}" height="{1}" fill="#{3:06x}"/>)"
                    "\n",
                    scene.width, scene.height, xml_escaped(scene.title), scene.palette.paper);
    for (const Item& item : scene.items) {
        out += item.id.empty() ? "<g>\n"
                               : fmt::format("<g id=\"{}\"><title>{}</title>\n", item.id, xml_escaped(item.tooltip));
        for (const Box& box : item.boxes) {
            append_box(out, box);
        }
        for (const Wire& wire : item.wires) {
            append_wire(out, wire);
        }
        for (const Label& label : item.labels) {
            append_label(out, label);
        }
        out += "</g>\n";
    }
    return out + "</svg>\n";
}

}  // namespace topofile::drawing
