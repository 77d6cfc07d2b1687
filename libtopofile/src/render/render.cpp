#include <array>
#include <cmath>
#include <fmt/format.h>
#include <topofile/render.hpp>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "model/affinity.hpp"
#include "render/layout/layout.hpp"
#include "render/output/back_ends.hpp"
#include "render/page_fit.hpp"

namespace topofile {
namespace {

constexpr double least_scale = 0.05;
constexpr double most_scale = 1000;
constexpr unsigned most_columns = 10000;

void check_options(const Topology& topology, const RenderOptions& options) {
    if (std::isnan(options.scale) || options.scale < least_scale || options.scale > most_scale) {
        throw Error(ErrorCode::bad_request, fmt::format("scale: expected a number from {} to {}, found {}", least_scale,
                                                        most_scale, options.scale));
    }
    if (options.columns > most_columns) {
        throw Error(ErrorCode::bad_request,
                    fmt::format("width: expected at most {} columns, found {}", most_columns, options.columns));
    }
    for (const auto* objects : {&options.only, &options.highlights}) {
        for (const Object object : *objects) {
            if (machine_of(object) != topology.machine()) {
                throw Error(ErrorCode::bad_request, fmt::format("{} belongs to another topology", object.selector()));
            }
        }
    }
}

}  // namespace

std::optional<PictureFormat> picture_format_for(const std::filesystem::path& file) {
    using enum PictureFormat;
    using Extension = std::pair<std::string_view, PictureFormat>;
    constexpr std::array<Extension, 6> extensions{
        {{".svg", svg}, {".png", png}, {".pdf", pdf}, {".html", html}, {".htm", html}, {".txt", text}}};
    const Extension* const found = row_with(extensions, &Extension::first, to_lower(file.extension().string()));
    return found != nullptr ? std::optional(found->second) : std::nullopt;
}

std::string abi2::render(const Topology& topology, const RenderOptions& options, Diagnostics& warnings) {
    check_options(topology, options);
    const drawing::Scene scene = drawing::make_scene(topology, options);
    drawing::check_fit(scene, options, warnings);
    switch (options.format) {
        case PictureFormat::svg:
            return drawing::write_svg(scene);
        case PictureFormat::png:
            return drawing::write_png(scene, options.scale, warnings);
        case PictureFormat::pdf:
            return drawing::write_pdf(scene, warnings);
        case PictureFormat::html:
            return drawing::write_html(scene, topology, options);
        case PictureFormat::text:
            break;
    }
    if (static_cast<unsigned>(scene.width) > options.columns) {
        warnings.push_back(
            {.message = fmt::format("the picture needs {} columns, and has only {}", scene.width, options.columns)});
    }
    return drawing::write_text(scene, options.ascii);
}

}  // namespace topofile
