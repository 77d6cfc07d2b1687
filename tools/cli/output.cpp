#include "cli/output.hpp"

#include <algorithm>
#include <filesystem>
#include <fmt/format.h>

#include "cli/console.hpp"

namespace topofile::cli {
namespace {

namespace fs = std::filesystem;

/// Where a write lands, also through a link to a file that does not exist yet.
fs::path destination(const fs::path& file) {
    constexpr int most_links = 40;
    std::error_code trouble;
    fs::path path = fs::absolute(file, trouble);
    for (int link = 0; link < most_links && fs::is_symlink(path, trouble); ++link) {
        path = path.parent_path() / fs::read_symlink(path, trouble);
    }
    return fs::weakly_canonical(path, trouble);
}

bool lies_in(const fs::path& file, const fs::path& folder) {
    std::error_code absent;
    const fs::path outer = fs::canonical(folder, absent);
    if (absent) {
        return false;
    }
    const fs::path inner = destination(file);
    return std::mismatch(outer.begin(), outer.end(), inner.begin(), inner.end()).first == outer.end();
}

bool replaces_an_input(const Arguments& arguments, const std::string& output) {
    // Standard output, a device and a pipe are written to, not replaced.
    std::error_code absent;
    if (output == "-" || !fs::is_regular_file(output, absent)) {
        return false;
    }
    return std::ranges::any_of(arguments.inputs(), [&](const std::string& input) {
        const fs::path path = input == "-" ? "/dev/stdin" : input;
        return !input.empty() && input != "live" &&
               (fs::equivalent(path, output, absent) || lies_in(output, path / "sys") ||
                lies_in(output, path / "proc"));
    });
}

bool is_topology_file(const std::string& file) {
    try {
        return format_of(fs::absolute(file)).has_value();
    } catch (const Error&) {
        return false;
    }
}

}  // namespace

bool is_same_file(const std::string& one, const std::string& other) {
    if (one == "-" || other == "-") {
        return one == other;
    }
    const fs::path place = destination(one);
    return one == other || (!place.empty() && place == destination(other));
}

void spare_inputs(const Arguments& arguments, const std::string& output, std::string_view what) {
    if (replaces_an_input(arguments, output)) {
        throw Error(ErrorCode::bad_request, {.file = output},
                    fmt::format("this is an input, and {} would destroy it; write to another file", what));
    }
}

void spare_other_inputs(const Arguments& arguments, const std::string& output) {
    if (replaces_an_input(arguments, output) && !is_topology_file(output)) {
        spare_inputs(arguments, output, "a topology file");
    }
}

void save_output(const Arguments& arguments, const Topology& topology, const SaveOptions& options) {
    const std::string& output = arguments.at("--output");
    spare_other_inputs(arguments, output);
    Diagnostics losses;
    save(topology, output, options, losses);
    print_warnings(losses);
}

}  // namespace topofile::cli
