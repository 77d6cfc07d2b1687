#include "commands/render_looks.hpp"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>
#include <topofile/io.hpp>

#include "cli/common.hpp"
#include "cli/parse.hpp"

namespace topofile::cli {
namespace {

void draw_with(const RenderOptions& options) {
    Diagnostics none;
    std::ignore = render(load("synthetic:pu:1", none), options, none);
}

}  // namespace

void use_theme(const std::string& theme, RenderOptions& options) {
    if (std::ranges::count(themes, theme) > 0) {
        options.theme = chosen(themes, theme, Theme::light);
        return;
    }
    if (std::error_code unknown; theme != "-" && !std::filesystem::exists(theme, unknown) && !unknown) {
        throw Error(ErrorCode::bad_request,
                    fmt::format("--theme: expected light, dark, print or a file that exists, found \"{}\"", theme));
    }
    for (const Setting& setting : read_settings(theme)) {
        try {
            draw_with({.theme_settings = {{setting.key, setting.value}}});
        } catch (const Error& error) {
            throw Error(error.code(), setting.where, error.what());
        }
        options.theme_settings[setting.key] = setting.value;
    }
}

void vet_looks(const Arguments& arguments) {
    arguments.vet("--hide", [](const std::string& kind) { draw_with({.hide = {kind}}); });
    arguments.vet("--scale", [](const std::string& factor) { draw_with({.scale = scale_of(factor)}); });
    const auto columns = static_cast<unsigned>(arguments.number("--width", 1).value_or(1));
    arguments.vet("--width", [&](const std::string& /*text*/) { draw_with({.columns = columns}); });
    arguments.vet("--theme", [](const std::string& theme) {
        RenderOptions unused;
        use_theme(theme, unused);
    });
}

double scale_of(const std::string& text) {
    double scale = 0;
    const auto [stop, status] = std::from_chars(text.data(), text.data() + text.size(), scale);
    if (status != std::errc{} || stop != text.data() + text.size()) {
        throw Error(ErrorCode::bad_request,
                    fmt::format("--scale: expected a number such as 2 or 1.5, found \"{}\"", text));
    }
    return scale;
}

Diagnostics idle_options(const Arguments& arguments, const RenderOptions& options) {
    Diagnostics warnings;
    const auto warn_if = [&](bool idle, std::string_view option, std::string_view formats) {
        if (idle) {
            warnings.push_back({.message = fmt::format("{} has no effect here; it applies to {}", option, formats)});
        }
    };
    const bool text = options.format == PictureFormat::text;
    warn_if(options.scale != 1 && options.format != PictureFormat::png, "--scale", "PNG");
    warn_if(arguments.flag("--width") && !text, "--width", "text");
    warn_if(options.ascii && !text, "--ascii", "text");
    warn_if((options.theme != Theme::light || !options.theme_settings.empty()) && text, "--theme",
            "SVG, PNG, PDF and HTML");
    warn_if(options.fit != PageFit::none && text, "--fit", "SVG, PNG, PDF and HTML");
    return warnings;
}

}  // namespace topofile::cli
