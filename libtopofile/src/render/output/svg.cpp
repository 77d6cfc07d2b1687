#include <algorithm>
#include <cmath>
#include <fmt/compile.h>
#include <fmt/format.h>

#include "base/text.hpp"
#include "render/output/back_ends.hpp"
#include "render/output/style_block.hpp"

namespace topofile::drawing {
namespace {

/// Writes the items as nested groups. A box in the tone of its group has no class, and inherits its colours.
class SvgGroups {
public:
    SvgGroups(const Scene& scene, SvgUse use, StyleBlock& style)
        : scene_(scene), use_(use), style_(style), inside_(scene.items.size() + 1) {
        for (std::size_t index = 0; index < scene.items.size(); ++index) {
            inside_[scene.items[index].within.value_or(scene.items.size())].push_back(index);
        }
    }

    std::string write() && {
        std::ranges::for_each(inside_.back(), [&](std::size_t index) { append_item(index); });
        return std::move(out_);
    }

private:
    auto end() { return std::back_inserter(out_); }

    /// Of several, that whose rule stands last.
    std::optional<Tone> tone_of_group(const Item& item) {
        const auto classes = words(item.sort);
        std::optional<Tone> last;
        for (std::size_t index = 0; index < tone_count; ++index) {
            if (const auto tone = static_cast<Tone>(index); std::ranges::count(classes, class_name(tone)) > 0) {
                style_.box_class(*(last = tone));
            }
        }
        return last;
    }

    void append_attribute(std::string_view name, std::string_view value) {
        if (!value.empty()) {
            fmt::format_to(end(), FMT_COMPILE(R"( {}="{}")"), name, value);
        }
    }

    void append_item(std::size_t index) {
        const Item& item = scene_.items[index];
        out_ += "<g";
        append_attribute("id", item.id);
        append_attribute("class", item.sort);
        append_attribute("data-item", use_ == SvgUse::page ? fmt::to_string(index) : "");
        out_ += item.tooltip.empty() ? ">\n" : fmt::format("><title>{}</title>\n", xml_escaped(item.tooltip));
        const auto tone = tone_of_group(item);
        std::ranges::for_each(item.boxes, [&](const Box& box) { append_box(box, tone); });
        std::ranges::for_each(item.wires, [&](const Wire& wire) { append_wire(wire); });
        std::ranges::for_each(item.labels, [&](const Label& label) { append_label(label); });
        std::ranges::for_each(inside_[index], [&](std::size_t inner) { append_item(inner); });
        out_ += "</g>\n";
    }

    void append_line_style(int width, bool dashed) {
        if (width != 1) {
            fmt::format_to(end(), FMT_COMPILE(R"( stroke-width="{}")"), width);
        }
        if (dashed) {
            fmt::format_to(end(), FMT_COMPILE(R"( stroke-dasharray="{}")"), dash_length);
        }
    }

    std::string classes_of(const Box& box, std::optional<Tone> tone) {
        std::string classes;
        const auto add = [&](std::string_view name) { classes.append(classes.empty() ? "" : " ").append(name); };
        if (box.fill.shade != Shade::fill) {
            add(style_.fill_class(box.fill));
        } else if (tone != box.fill.tone) {
            add(style_.box_class(*(tone = box.fill.tone)));
        }
        if (box.outline != Outline::none && (box.stroke.shade != Shade::stroke || tone != box.stroke.tone)) {
            add(style_.stroke_class(box.stroke));
        }
        return classes;
    }

    /// An outline lies just inside its box, where it covers whole pixels.
    void append_box(const Box& box, std::optional<Tone> tone) {
        const int stroke = box.stroke_width();
        const std::string_view half = stroke % 2 == 1 ? ".5" : "";
        out_ += "<rect";
        append_attribute("class", classes_of(box, tone));
        fmt::format_to(end(), FMT_COMPILE(R"( x="{}{}" y="{}{}" width="{}" height="{}" rx="{}")"),
                       box.rect.x + stroke / 2, half, box.rect.y + stroke / 2, half, box.rect.width - stroke,
                       box.rect.height - stroke, box.radius);
        append_line_style(stroke, box.outline == Outline::dashed);
        out_ += "/>\n";
    }

    void append_wire(const Wire& wire) {
        const std::string_view half = wire.width % 2 == 1 ? ".5" : "";
        fmt::format_to(end(), FMT_COMPILE(R"(<path class="{}" d=")"), style_.stroke_class(wire.color));
        for (std::size_t index = 0; index < wire.points.size(); ++index) {
            const char command = index == 0 ? 'M' : index > 1 ? ' ' : 'L';
            fmt::format_to(end(), FMT_COMPILE("{}{}{},{}{}"), command, wire.points[index].x, half, wire.points[index].y,
                           half);
        }
        out_ += R"(" fill="none")";
        append_line_style(wire.width, wire.dashed);
        out_ += "/>\n";
    }

    void append_label(const Label& label) {
        fmt::format_to(end(), FMT_COMPILE(R"(<text class="{}" x="{}" y="{}" font-size="{}" stroke="none")"),
                       style_.fill_class(label.color), label.anchor_x(), label.baseline(),
                       std::round(font_size(label.font) * scene_.palette.text_scale * 100) / 100);
        append_attribute("font-weight", is_bold(label.font) ? "bold" : "");
        append_attribute("text-anchor", label.anchor == Anchor::middle ? "middle"
                                        : label.anchor == Anchor::end  ? "end"
                                                                       : "");
        out_ += '>';
        append_xml_escaped(out_, label.text);
        out_ += "</text>\n";
    }

    const Scene& scene_;
    SvgUse use_;
    StyleBlock& style_;
    /// The items that lie in each item, and last those that lie in none.
    std::vector<std::vector<std::size_t>> inside_;
    std::string out_;
};

}  // namespace

std::string write_svg(const Scene& scene, SvgUse use) {
    StyleBlock style(scene.palette);
    const std::string groups = SvgGroups(scene, use, style).write();
    const std::string_view paper = style.fill_class(scene.palette.paper);
    const bool on_paper = scene.paper && use == SvgUse::file;
    const Rect sheet = on_paper ? sheet_of(scene) : Rect{0, 0, scene.width, scene.height};
    const std::string pixels = fmt::format(R"(width="{}" height="{}")", sheet.width, sheet.height);
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" class="{}" {} viewBox="{} {} {} {}">)"
        "\n<title>{}</title>\n{}"
        R"(<rect class="{}" x="{}" y="{}" {}/>)"
        "\n{}</svg>\n",
        style.root_classes(),
        on_paper ? fmt::format(R"(width="{}mm" height="{}mm")", scene.paper->width, scene.paper->height) : pixels,
        sheet.x, sheet.y, sheet.width, sheet.height, xml_escaped(scene.title), style.element(), paper, sheet.x, sheet.y,
        pixels, groups);
}

}  // namespace topofile::drawing
