#include <topofile/diff.hpp>
#include <topofile/render.hpp>

#include "c_api/boundary.hpp"

using namespace topofile;
using namespace topofile::c_api;

int topofile_diff(const topofile_topology* golden, const topofile_topology* other, const char* format, char** report,
                  topofile_error** error) {
    return guarded(error, [&] {
        const Diff found = diff(topology_of(golden), topology_of(other));
        if (report) {
            using enum ReportFormat;
            const auto chosen = choice_of<ReportFormat>(format, "the format",
                                                        {{"text", text},
                                                         {"json", json},
                                                         {"junit", junit},
                                                         {"markdown", markdown},
                                                         {"github", github},
                                                         {"reason", reason},
                                                         {"prometheus", prometheus}});
            *report = hand_over(format_report(found, {.format = chosen}));
        }
        return found.matches() ? 0 : 1;
    });
}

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
        const std::string bytes = render(topology_of(topology), options, warnings);
        if (size) {
            *size = bytes.size();
        }
        return hand_over(bytes);
    });
}
