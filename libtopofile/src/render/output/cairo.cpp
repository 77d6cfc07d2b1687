#include <fmt/format.h>

#include "render/output/back_ends.hpp"

#if TOPOFILE_HAS_CAIRO
#include <algorithm>
#include <cairo-pdf.h>
#include <cairo.h>
#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <new>
#include <numbers>
#include <string>
#include <vector>

#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "render/output/png.hpp"

namespace topofile::drawing {
namespace {

constexpr double longest_image_side = 32767;
/// A viewer needs 512 MiB of memory for these.
constexpr double most_pixels = 1 << 27;
/// A PNG is painted and compressed in bands of about so many pixels, which stay in the cache.
constexpr int pixels_in_band = 1 << 19;
/// In points. PDF readers refuse a larger page.
constexpr double longest_page_side = 14400;
constexpr double points_per_pixel = 0.75;
constexpr double points_per_millimetre = 72 / 25.4;

struct Cairo {
    SharedLibrary library{"libcairo.so.2", "writing PNG or PDF"};
    TOPOFILE_IMPORT(library, cairo_image_surface_create_for_data);
    TOPOFILE_IMPORT(library, cairo_pdf_surface_create_for_stream);
    TOPOFILE_IMPORT(library, cairo_pdf_surface_set_metadata);
    TOPOFILE_IMPORT(library, cairo_surface_finish);
    TOPOFILE_IMPORT(library, cairo_surface_flush);
    TOPOFILE_IMPORT(library, cairo_surface_status);
    TOPOFILE_IMPORT(library, cairo_surface_destroy);
    TOPOFILE_IMPORT(library, cairo_create);
    TOPOFILE_IMPORT(library, cairo_destroy);
    TOPOFILE_IMPORT(library, cairo_status);
    TOPOFILE_IMPORT(library, cairo_status_to_string);
    TOPOFILE_IMPORT(library, cairo_identity_matrix);
    TOPOFILE_IMPORT(library, cairo_scale);
    TOPOFILE_IMPORT(library, cairo_translate);
    TOPOFILE_IMPORT(library, cairo_set_source_rgb);
    TOPOFILE_IMPORT(library, cairo_set_line_width);
    TOPOFILE_IMPORT(library, cairo_set_dash);
    TOPOFILE_IMPORT(library, cairo_paint);
    TOPOFILE_IMPORT(library, cairo_new_path);
    TOPOFILE_IMPORT(library, cairo_move_to);
    TOPOFILE_IMPORT(library, cairo_line_to);
    TOPOFILE_IMPORT(library, cairo_arc);
    TOPOFILE_IMPORT(library, cairo_close_path);
    TOPOFILE_IMPORT(library, cairo_fill_preserve);
    TOPOFILE_IMPORT(library, cairo_stroke);
    TOPOFILE_IMPORT(library, cairo_font_options_create);
    TOPOFILE_IMPORT(library, cairo_font_options_destroy);
    TOPOFILE_IMPORT(library, cairo_font_options_set_antialias);
    TOPOFILE_IMPORT(library, cairo_font_options_set_hint_style);
    TOPOFILE_IMPORT(library, cairo_font_options_set_hint_metrics);
    TOPOFILE_IMPORT(library, cairo_set_font_options);
    TOPOFILE_IMPORT(library, cairo_select_font_face);
    TOPOFILE_IMPORT(library, cairo_set_font_matrix);
    TOPOFILE_IMPORT(library, cairo_text_extents);
    TOPOFILE_IMPORT(library, cairo_get_scaled_font);
    TOPOFILE_IMPORT(library, cairo_scaled_font_text_to_glyphs);
    TOPOFILE_IMPORT(library, cairo_glyph_free);
    TOPOFILE_IMPORT(library, cairo_show_text);
};

const Cairo& cairo() {
    static const Cairo loaded;
    return loaded;
}

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

void require(cairo_status_t status) {
    if (status != CAIRO_STATUS_SUCCESS) {
        throw Error(ErrorCode::io,
                    fmt::format("Cairo cannot draw the picture: {}", cairo().cairo_status_to_string(status)));
    }
}

class Painter {
public:
    /// The scene lies in the middle of a sheet of this size.
    Painter(cairo_surface_t* surface, const Scene& scene, double scale, double width, double height,
            Diagnostics& warnings)
        : context_(api_.cairo_create(surface), api_.cairo_destroy),
          cr_(context_.get()),
          scene_(scene),
          scale_(scale),
          left_(scene.paper ? std::floor((width - scene.width * scale) / 2) : 0),
          top_(scene.paper ? std::floor((height - scene.height * scale) / 2) : 0) {
        // Without these, the machine's font settings would change the widths and the pixels.
        const Owned<cairo_font_options_t> options(api_.cairo_font_options_create(), api_.cairo_font_options_destroy);
        api_.cairo_font_options_set_antialias(options.get(), CAIRO_ANTIALIAS_GRAY);
        api_.cairo_font_options_set_hint_style(options.get(), CAIRO_HINT_STYLE_SLIGHT);
        api_.cairo_font_options_set_hint_metrics(options.get(), CAIRO_HINT_METRICS_OFF);
        api_.cairo_set_font_options(cr_, options.get());
        api_.cairo_scale(cr_, scale, scale);
        for (const Item& item : scene.items) {
            std::ranges::for_each(item.labels, [&](const Label& label) { sets_[label.font].labels.push_back(&label); });
        }
        for (auto& [font, set] : sets_) {
            measure(font, set);
            const auto lacking =
                std::ranges::find_if(set.labels, [&](const Label* label) { return lacks_glyphs(label->text); });
            if (lacking != set.labels.end()) {
                warnings.push_back(
                    {.message = fmt::format("the font lacks some letters of {}; set another with --theme, or write SVG",
                                            in_quotes((*lacking)->text))});
            }
        }
    }

    /// Puts so many rows of the sheet on the surface.
    void paint(double first_row, double rows) {
        api_.cairo_identity_matrix(cr_);
        api_.cairo_translate(cr_, left_, top_ - first_row);
        api_.cairo_scale(cr_, scale_, scale_);
        set_color(scene_.palette.paper);
        api_.cairo_paint(cr_);
        const auto shows = [&](int top, int bottom, int overhang) {
            return top_ + (bottom + overhang) * scale_ + 1 >= first_row &&
                   top_ + (top - overhang) * scale_ - 1 <= first_row + rows;
        };
        for (const Item& item : scene_.items) {
            for (const Box& box : item.boxes) {
                if (shows(box.rect.y, box.rect.bottom(), 0)) {
                    paint(box);
                }
            }
            for (const Wire& wire : item.wires) {
                const auto [highest, lowest] = std::ranges::minmax_element(wire.points, {}, &Point::y);
                if (!wire.points.empty() && shows(highest->y, lowest->y, wire.width + 1)) {
                    paint(wire);
                }
            }
        }
        // Nothing covers a label, so they can go last, one font at a time.
        for (const auto& [font, set] : sets_) {
            choose_font(font, set.squeeze);
            for (std::size_t index = 0; index < set.labels.size(); ++index) {
                const Label& label = *set.labels[index];
                if (shows(label.baseline(), label.baseline(), 2 * font_size(font))) {
                    paint(label, set.widths[index] * set.squeeze);
                }
            }
        }
        require(api_.cairo_status(cr_));
    }

private:
    /// The labels of one font.
    struct LabelSet {
        std::vector<const Label*> labels;
        std::vector<double> widths;
        double squeeze = 1;
    };

    void set_color(Color color) {
        api_.cairo_set_source_rgb(cr_, (color.rgb >> 16U & 0xffU) / 255.0, (color.rgb >> 8U & 0xffU) / 255.0,
                                  (color.rgb & 0xffU) / 255.0);
    }

    void stroke(Color color, int width, bool dashed) {
        const double dash = dash_length;
        set_color(color);
        api_.cairo_set_line_width(cr_, width);
        api_.cairo_set_dash(cr_, &dash, dashed ? 1 : 0, 0);
        api_.cairo_stroke(cr_);
    }

    void paint(const Box& box) {
        constexpr double quarter = std::numbers::pi / 2;
        const double inset = box.stroke_width() / 2.0 + box.radius;
        api_.cairo_new_path(cr_);
        api_.cairo_arc(cr_, box.rect.right() - inset, box.rect.bottom() - inset, box.radius, 0, quarter);
        api_.cairo_arc(cr_, box.rect.x + inset, box.rect.bottom() - inset, box.radius, quarter, 2 * quarter);
        api_.cairo_arc(cr_, box.rect.x + inset, box.rect.y + inset, box.radius, 2 * quarter, 3 * quarter);
        api_.cairo_arc(cr_, box.rect.right() - inset, box.rect.y + inset, box.radius, 3 * quarter, 4 * quarter);
        api_.cairo_close_path(cr_);
        set_color(box.fill);
        api_.cairo_fill_preserve(cr_);
        if (box.outline != Outline::none) {
            stroke(box.stroke, box.stroke_width(), box.outline == Outline::dashed);
        }
    }

    void paint(const Wire& wire) {
        const double half = wire.width % 2 / 2.0;
        api_.cairo_new_path(cr_);
        for (const Point point : wire.points) {
            api_.cairo_line_to(cr_, point.x + half, point.y + half);
        }
        stroke(wire.color, wire.width, wire.dashed);
    }

    void choose_font(Font font, double squeeze) {
        const Palette& palette = scene_.palette;
        api_.cairo_select_font_face(cr_, palette.font.empty() ? "Liberation Sans" : palette.font.c_str(),
                                    CAIRO_FONT_SLANT_NORMAL,
                                    is_bold(font) ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
        const double size = font_size(font) * palette.text_scale;
        const cairo_matrix_t matrix{.xx = size * squeeze, .yy = size};
        api_.cairo_set_font_matrix(cr_, &matrix);
    }

    /// Where the font is wider than the layout assumed, it is narrowed until every label fits.
    void measure(Font font, LabelSet& set) {
        choose_font(font, 1);
        for (const Label* label : set.labels) {
            cairo_text_extents_t extents{};
            api_.cairo_text_extents(cr_, label->text.c_str(), &extents);
            const double width = set.widths.emplace_back(std::max(extents.x_advance, 1.0));
            set.squeeze = std::min(set.squeeze, (label->rect.width + 1) / width);
        }
    }

    /// In the chosen font. Cairo does not fall back on another.
    bool lacks_glyphs(const std::string& text) {
        cairo_glyph_t* glyphs = nullptr;
        int count = 0;
        require(api_.cairo_scaled_font_text_to_glyphs(api_.cairo_get_scaled_font(cr_), 0, 0, text.c_str(), -1, &glyphs,
                                                      &count, nullptr, nullptr, nullptr));
        const Owned<cairo_glyph_t> owner(glyphs, api_.cairo_glyph_free);
        return std::any_of(glyphs, glyphs + count, [](const cairo_glyph_t& glyph) { return glyph.index == 0; });
    }

    void paint(const Label& label, double width) {
        const double spare = label.rect.width - width;
        set_color(label.color);
        api_.cairo_move_to(cr_, label.rect.x + spare * static_cast<int>(label.anchor) / 2, label.baseline());
        api_.cairo_show_text(cr_, label.text.c_str());
    }

    const Cairo& api_ = cairo();
    Owned<cairo_t> context_;
    cairo_t* cr_;
    const Scene& scene_;
    double scale_;
    double left_;
    double top_;
    std::map<Font, LabelSet> sets_;
};

double limit_scale(double wanted, double most, std::string_view format, Diagnostics& warnings) {
    if (wanted > most) {
        warnings.push_back(
            {.message = fmt::format(
                 "the picture is too large for {}, and was scaled to {:.3g}% of the size asked for; SVG has no limit",
                 format, 100 * most / wanted)});
    }
    return std::min(wanted, most);
}

cairo_status_t collect_bytes(void* out, const unsigned char* bytes, unsigned length) noexcept {
    try {
        static_cast<std::string*>(out)->append(reinterpret_cast<const char*>(bytes), length);
        return CAIRO_STATUS_SUCCESS;
    } catch (const std::bad_alloc&) {
        return CAIRO_STATUS_NO_MEMORY;
    }
}

}  // namespace

std::string write_png(const Scene& scene, double scale, Diagnostics& warnings) {
    const Cairo& api = cairo();
    const Rect sheet = sheet_of(scene);
    const double most = std::min(longest_image_side / std::max(sheet.width, sheet.height),
                                 std::sqrt(most_pixels / sheet.width / sheet.height));
    scale = limit_scale(scale, most, "PNG", warnings);
    const int width = std::max(1, static_cast<int>(std::lround(sheet.width * scale)));
    const int height = std::max(1, static_cast<int>(std::lround(sheet.height * scale)));
    const int rows = std::min(height, pixels_in_band / width);
    std::vector<std::uint32_t> band(static_cast<std::size_t>(width) * static_cast<std::size_t>(rows));
    const Owned<cairo_surface_t> surface(
        api.cairo_image_surface_create_for_data(reinterpret_cast<unsigned char*>(band.data()), CAIRO_FORMAT_RGB24,
                                                width, rows, 4 * width),
        api.cairo_surface_destroy);
    Painter painter(surface.get(), scene, scale, width, height, warnings);
    return encode_png(width, height, [&](int row) {
        if (row % rows == 0) {
            painter.paint(row, rows);
            api.cairo_surface_flush(surface.get());
        }
        return band.data() + static_cast<std::ptrdiff_t>(row % rows) * width;
    });
}

std::string write_pdf(const Scene& scene, Diagnostics& warnings) {
    const Cairo& api = cairo();
    const double scale =
        scene.paper
            ? std::min(scene.paper->width / scene.width, scene.paper->height / scene.height) * points_per_millimetre
            : limit_scale(points_per_pixel, longest_page_side / std::max(scene.width, scene.height), "PDF", warnings);
    const double width = scene.paper ? scene.paper->width * points_per_millimetre : scene.width * scale;
    const double height = scene.paper ? scene.paper->height * points_per_millimetre : scene.height * scale;
    std::string out;
    const Owned<cairo_surface_t> surface(api.cairo_pdf_surface_create_for_stream(collect_bytes, &out, width, height),
                                         api.cairo_surface_destroy);
    api.cairo_pdf_surface_set_metadata(surface.get(), CAIRO_PDF_METADATA_TITLE, scene.title.c_str());
    // Left alone, Cairo writes the present time.
    api.cairo_pdf_surface_set_metadata(surface.get(), CAIRO_PDF_METADATA_CREATE_DATE, "1970-01-01T00:00:00Z");
    Painter(surface.get(), scene, scale, width, height, warnings).paint(0, height);
    api.cairo_surface_finish(surface.get());
    require(api.cairo_surface_status(surface.get()));
    return out;
}

}  // namespace topofile::drawing
#else

namespace topofile::drawing {
namespace {

[[noreturn]] void refuse(std::string_view format) {
    throw Error(
        ErrorCode::unsupported,
        fmt::format("writing {} needs Cairo, and this topofile was built without it; write SVG instead", format));
}

}  // namespace

std::string write_png(const Scene& /*scene*/, double /*scale*/, Diagnostics& /*warnings*/) { refuse("PNG"); }
std::string write_pdf(const Scene& /*scene*/, Diagnostics& /*warnings*/) { refuse("PDF"); }

}  // namespace topofile::drawing
#endif
