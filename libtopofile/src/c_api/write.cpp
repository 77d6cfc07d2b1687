#include <array>
#include <fmt/format.h>
#include <topofile/diff.hpp>
#include <topofile/distance.hpp>
#include <topofile/io.hpp>
#include <topofile/placement.hpp>
#include <topofile/render.hpp>
#include <topofile/show.hpp>
#include <topofile/spec.hpp>

#include "c_api/boundary.hpp"

using namespace topofile;
using namespace topofile::c_api;

namespace {

struct DraftedSpec {};
using Output = std::variant<Format, DraftedSpec, GresOptions, ShowOptions, DistanceFormat, PictureFormat>;

Output output_in(const char* word) {
    return choice_of<Output>(word, "the format",
                             {{"xml", Format::xml},
                              {"json", Format::json},
                              {"hwloc2", Format::hwloc2},
                              {"hwloc3", Format::hwloc3},
                              {"nccl", Format::nccl},
                              {"spec", DraftedSpec()},
                              {"gres", GresOptions()},
                              {"gres-numa", GresOptions{.socket = CpuLevel::numa}},
                              {"gres-l3", GresOptions{.socket = CpuLevel::l3}},
                              {"tree", ShowOptions()},
                              {"summary", ShowOptions{.view = ShowView::summary}},
                              {"summary-json", ShowOptions{.view = ShowView::summary, .json = true}},
                              {"cxl", ShowOptions{.view = ShowView::cxl}},
                              {"cxl-json", ShowOptions{.view = ShowView::cxl, .json = true}},
                              {"matrix", DistanceFormat::text},
                              {"matrix-csv", DistanceFormat::csv},
                              {"matrix-json", DistanceFormat::json},
                              {"svg", PictureFormat::svg},
                              {"png", PictureFormat::png},
                              {"pdf", PictureFormat::pdf},
                              {"html", PictureFormat::html},
                              {"text", PictureFormat::text}});
}

RenderOptions picture_options(PictureFormat format, const char* const* given) {
    RenderOptions options{.format = format};
    for (const auto& [name, value] : options_in(given)) {
        if (name == "view") {
            using enum PictureView;
            options.view = choice_of<PictureView>(
                value.c_str(), name, {{"all", all}, {"cpu", cpu}, {"io", io}, {"cxl", cxl}, {"block", block}});
        } else if (name == "fit") {
            options.fit = choice_of<PageFit>(value.c_str(), name, {{"a4", PageFit::a4}, {"slide", PageFit::slide}});
        } else if (name == "theme") {
            options.theme = choice_of<Theme>(value.c_str(), name,
                                             {{"light", Theme::light}, {"dark", Theme::dark}, {"print", Theme::print}});
        } else if (name == "title" || name == "caption") {
            (name == "title" ? options.title : options.caption) = value;
        } else {
            refuse_word(name.c_str(), "an option",
                        std::to_array<std::string_view>({"view", "fit", "theme", "title", "caption"}));
        }
    }
    return options;
}

std::string written(const Topology& topology, const Output& output, const char* const* options, Diagnostics& warnings) {
    if (const auto* const picture = std::get_if<PictureFormat>(&output)) {
        return render(topology, picture_options(*picture, options), warnings);
    }
    if (!options_in(options).empty()) {
        throw Error(ErrorCode::bad_request, fmt::format("only pictures take options, such as {}", in_quotes(*options)));
    }
    if (const auto* const file = std::get_if<Format>(&output)) {
        return serialize(topology, {.format = *file}, warnings);
    }
    if (const auto* const gres = std::get_if<GresOptions>(&output)) {
        return format_gres(topology, *gres, warnings);
    }
    if (const auto* const view = std::get_if<ShowOptions>(&output)) {
        return show(topology, *view);
    }
    if (const auto* const matrix = std::get_if<DistanceFormat>(&output)) {
        for (std::string& sentence : unseen_links(topology, topology.gpus())) {
            warnings.push_back({.message = std::move(sentence)});
        }
        return format_matrix(topology, {}, {.format = *matrix});
    }
    return draft_spec(topology);
}

char* hand_over_sized(std::string_view bytes, size_t* size) {
    if (size) {
        *size = bytes.size();
    }
    return hand_over(bytes);
}

}  // namespace

char* topofile_render(const topofile_topology* topology, const topofile_topology* golden, const char* format,
                      size_t* size, topofile_error** error) {
    return guarded(error, [&] {
        using enum PictureFormat;
        RenderOptions options{
            .format = choice_of<PictureFormat>(
                format, "the format", {{"svg", svg}, {"png", png}, {"pdf", pdf}, {"html", html}, {"text", text}})};
        if (golden) {
            options.golden = golden->topology;
            options.changes = diff(golden->topology, topology_of(topology)).changes;
        }
        Diagnostics warnings;
        return hand_over_sized(render(topology_of(topology), options, warnings), size);
    });
}

char* topofile_write(const topofile_topology* topology, const char* format, const char* const* options, size_t* size,
                     char** warnings, topofile_error** error) {
    return guarded(error, [&] {
        Diagnostics noted;
        const std::string bytes = written(topology_of(topology), output_in(format), options, noted);
        if (warnings) {
            *warnings = hand_over(lines_of(noted));
        }
        return hand_over_sized(bytes, size);
    });
}
