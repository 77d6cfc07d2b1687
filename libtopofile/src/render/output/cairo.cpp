#include <fmt/format.h>

#include "render/output/back_ends.hpp"

#if TOPOFILE_HAS_CAIRO
#include <algorithm>
#include <array>
#include <cairo-pdf.h>
#include <cairo.h>
#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <new>
#include <numbers>
#include <span>
#include <string>
#include <vector>
#include <zlib.h>

#include "base/shared_library.hpp"

namespace topofile::drawing {
namespace {

constexpr double longest_image_side = 32767;
/// 512 MiB of memory.
constexpr double most_pixels = 1 << 27;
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
    TOPOFILE_IMPORT(library, cairo_surface_status);
    TOPOFILE_IMPORT(library, cairo_surface_destroy);
    TOPOFILE_IMPORT(library, cairo_create);
    TOPOFILE_IMPORT(library, cairo_destroy);
    TOPOFILE_IMPORT(library, cairo_status);
    TOPOFILE_IMPORT(library, cairo_status_to_string);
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
    explicit Painter(cairo_surface_t* surface)
        : context_(api_.cairo_create(surface), api_.cairo_destroy), cr_(context_.get()) {
        // Without these, the machine's font settings would change the widths and the pixels.
        const Owned<cairo_font_options_t> options(api_.cairo_font_options_create(), api_.cairo_font_options_destroy);
        api_.cairo_font_options_set_antialias(options.get(), CAIRO_ANTIALIAS_GRAY);
        api_.cairo_font_options_set_hint_style(options.get(), CAIRO_HINT_STYLE_SLIGHT);
        api_.cairo_font_options_set_hint_metrics(options.get(), CAIRO_HINT_METRICS_OFF);
        api_.cairo_set_font_options(cr_, options.get());
    }

    /// In the middle of a surface of this size.
    void paint(const Scene& scene, double scale, double width, double height) {
        if (scene.paper) {
            api_.cairo_translate(cr_, std::floor((width - scene.width * scale) / 2),
                                 std::floor((height - scene.height * scale) / 2));
        }
        api_.cairo_scale(cr_, scale, scale);
        set_color(scene.palette.paper);
        api_.cairo_paint(cr_);
        for (const Item& item : scene.items) {
            std::ranges::for_each(item.boxes, [&](const Box& box) { paint(box); });
            std::ranges::for_each(item.wires, [&](const Wire& wire) { paint(wire); });
        }
        // Nothing covers a label, so they can go last, one font at a time.
        std::map<Font, std::vector<const Label*>> by_font;
        for (const Item& item : scene.items) {
            std::ranges::for_each(item.labels, [&](const Label& label) { by_font[label.font].push_back(&label); });
        }
        for (const auto& [font, labels] : by_font) {
            paint(labels, font, scene.palette);
        }
        require(api_.cairo_status(cr_));
    }

private:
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

    void set_font_size(double size, double squeeze) {
        const cairo_matrix_t matrix{.xx = size * squeeze, .yy = size};
        api_.cairo_set_font_matrix(cr_, &matrix);
    }

    /// Where the font is wider than the layout assumed, it is narrowed until every label fits.
    void paint(const std::vector<const Label*>& labels, Font font, const Palette& palette) {
        api_.cairo_select_font_face(cr_, palette.font.empty() ? "Liberation Sans" : palette.font.c_str(),
                                    CAIRO_FONT_SLANT_NORMAL,
                                    is_bold(font) ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
        const double size = font_size(font) * palette.text_scale;
        set_font_size(size, 1);
        double squeeze = 1;
        std::vector<double> widths;
        for (const Label* label : labels) {
            cairo_text_extents_t extents{};
            api_.cairo_text_extents(cr_, label->text.c_str(), &extents);
            squeeze =
                std::min(squeeze, (label->rect.width + 1) / widths.emplace_back(std::max(extents.x_advance, 1.0)));
        }
        set_font_size(size, squeeze);
        for (std::size_t index = 0; index < labels.size(); ++index) {
            const Label& label = *labels[index];
            const double spare = label.rect.width - widths[index] * squeeze;
            set_color(label.color);
            api_.cairo_move_to(cr_, label.rect.x + spare * static_cast<int>(label.anchor) / 2, label.baseline());
            api_.cairo_show_text(cr_, label.text.c_str());
        }
    }

    const Cairo& api_ = cairo();
    Owned<cairo_t> context_;
    cairo_t* cr_;
};

/// Cairo needs zlib, so it is there whenever Cairo is.
struct Zlib {
    SharedLibrary library{"libz.so.1", "writing PNG"};
    TOPOFILE_IMPORT(library, deflateInit_);
    TOPOFILE_IMPORT(library, deflate);
    TOPOFILE_IMPORT(library, deflateEnd);
    TOPOFILE_IMPORT(library, crc32_z);
};

void append_number(std::string& out, std::uint32_t number) {
    for (const unsigned shift : {24U, 16U, 8U, 0U}) {
        out += static_cast<char>(number >> shift);
    }
}

void append_chunk(const Zlib& zlib, std::string& out, std::string_view type, std::string_view data) {
    append_number(out, static_cast<std::uint32_t>(data.size()));
    const std::size_t start = out.size();
    out.append(type).append(data);
    append_number(out, static_cast<std::uint32_t>(
                           zlib.crc32_z(0, reinterpret_cast<const Bytef*>(&out[start]), out.size() - start)));
}

/// Leaves the first byte at 0, which means "no filter".
void pack_row(const std::uint32_t* pixel, std::vector<Bytef>& row) {
    Bytef* const end = row.data() + row.size();
    for (Bytef* out = row.data() + 1; out != end; out += 3) {
        const std::uint32_t color = *pixel++;
        out[0] = static_cast<Bytef>(color >> 16U);
        out[1] = static_cast<Bytef>(color >> 8U);
        out[2] = static_cast<Bytef>(color);
    }
}

std::string compress_rows(const Zlib& zlib, std::span<const std::uint32_t> pixels, std::size_t width) {
    constexpr int best_of_the_fast_levels = 3;
    z_stream stream{};
    if (zlib.deflateInit_(&stream, best_of_the_fast_levels, ZLIB_VERSION, sizeof stream) != Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, decltype(zlib.deflateEnd)> ender(&stream, zlib.deflateEnd);

    std::vector<Bytef> row(1 + 3 * width);
    std::array<Bytef, 16384> buffer{};
    std::string out;
    for (std::size_t start = 0; start < pixels.size(); start += width) {
        pack_row(&pixels[start], row);
        stream.next_in = row.data();
        stream.avail_in = static_cast<uInt>(row.size());
        do {
            stream.next_out = buffer.data();
            stream.avail_out = buffer.size();
            zlib.deflate(&stream, start + width == pixels.size() ? Z_FINISH : Z_NO_FLUSH);
            out.append(reinterpret_cast<const char*>(buffer.data()), buffer.size() - stream.avail_out);
        } while (stream.avail_out == 0);
    }
    return out;
}

/// A PNG file from rows of 0xRRGGBB pixels. Cairo's own writer tries every filter on every row, which alone takes
/// longer than all the rest of a run; a drawing in flat colours compresses as well with none.
std::string encode_png(std::span<const std::uint32_t> pixels, std::uint32_t width) {
    static const Zlib zlib;
    std::string header;
    append_number(header, width);
    append_number(header, static_cast<std::uint32_t>(pixels.size() / width));
    header.append({8, 2, 0, 0, 0});  // 8-bit RGB, not interlaced
    std::string out = "\x89PNG\r\n\x1a\n";
    append_chunk(zlib, out, "IHDR", header);
    append_chunk(zlib, out, "IDAT", compress_rows(zlib, pixels, width));
    append_chunk(zlib, out, "IEND", "");
    return out;
}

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
    std::vector<std::uint32_t> pixels(static_cast<std::size_t>(width) * static_cast<std::size_t>(height));
    const Owned<cairo_surface_t> surface(
        api.cairo_image_surface_create_for_data(reinterpret_cast<unsigned char*>(pixels.data()), CAIRO_FORMAT_RGB24,
                                                width, height, 4 * width),
        api.cairo_surface_destroy);
    Painter(surface.get()).paint(scene, scale, width, height);
    api.cairo_surface_finish(surface.get());
    return encode_png(pixels, static_cast<std::uint32_t>(width));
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
    Painter(surface.get()).paint(scene, scale, width, height);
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
