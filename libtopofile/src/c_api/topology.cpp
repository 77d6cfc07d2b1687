#include <topofile/annotation.hpp>
#include <topofile/capture.hpp>
#include <topofile/io.hpp>
#include <topofile/query.hpp>

#include "c_api/boundary.hpp"

using namespace topofile;
using namespace topofile::c_api;

namespace {

template <class Open>
topofile_topology* opened(topofile_error** error, Open open) {
    return guarded(error, [&] {
        Diagnostics warnings;
        Topology topology = open(warnings);
        return new topofile_topology{.topology = std::move(topology), .warnings = lines_of(warnings)};
    });
}

CaptureOptions capture_options(const char* const* given) {
    CaptureOptions options;
    for (const auto& [name, value] : options_in(given)) {
        if (name != "timeout") {
            options.settings[name] = value;
        } else if (const std::optional<double> seconds = parse_real(trim(value))) {
            options.timeout = *seconds;
        } else {
            throw Error(ErrorCode::bad_request, "timeout: expected a number of seconds, found " + in_quotes(value));
        }
    }
    // A topology file is read without the probes, and a mistake in their settings would pass unseen.
    std::ignore = format_probes(options.settings, ReportFormat::text);
    return options;
}

}  // namespace

topofile_topology* topofile_load(const char* input, topofile_error** error) {
    return opened(error, [&](Diagnostics& warnings) { return load(required(input, "the input"), warnings); });
}

topofile_topology* topofile_load_with(const char* input, const char* const* options, topofile_error** error) {
    return opened(error, [&](Diagnostics& warnings) {
        return load_with(required(input, "the input"), capture_options(options), warnings);
    });
}

topofile_topology* topofile_parse(const char* bytes, size_t size, topofile_error** error) {
    return opened(error, [&](Diagnostics& warnings) {
        return parse(std::string(required(bytes, "the buffer"), size), "buffer", warnings);
    });
}

topofile_topology* topofile_capture(const char* root, topofile_error** error) {
    return opened(error, [&](Diagnostics& warnings) { return capture({.root = root ? root : ""}, warnings); });
}

int topofile_save(const topofile_topology* topology, const char* file, topofile_error** error) {
    return guarded(error, [&] {
        Diagnostics losses;
        save(topology_of(topology), required(file, "the file"), {}, losses);
        return 0;
    });
}

const char* topofile_warnings(const topofile_topology* topology) { return topology ? topology->warnings.c_str() : ""; }

void topofile_free(topofile_topology* topology) { delete topology; }

char* topofile_find(const topofile_topology* topology, const char* selector, topofile_error** error) {
    return guarded(error, [&] { return hand_over(handle_of(object_of(topology, selector))); });
}

int topofile_count(const topofile_topology* topology, const char* expression, topofile_error** error) {
    return guarded(error, [&] {
        return static_cast<int>(select(topology_of(topology), required(expression, "the expression")).size());
    });
}

char* topofile_cpus(const topofile_topology* topology, const char* expression, topofile_error** error) {
    return guarded(error, [&] {
        return hand_over(select_cpus(topology_of(topology), required(expression, "the expression")).to_string());
    });
}

char* topofile_get_name(const topofile_topology* topology, const char* selector, topofile_error** error) {
    return guarded(error, [&] { return hand_over(name_of(object_of(topology, selector))); });
}

topofile_topology* topofile_set_name(const topofile_topology* topology, const char* selector, const char* name,
                                     topofile_error** error) {
    return opened(error, [&](Diagnostics&) {
        return with_name(topology_of(topology), required(selector, "the selector"), required(name, "the name"));
    });
}
