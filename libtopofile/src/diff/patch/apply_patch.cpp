#include <fmt/format.h>
#include <topofile/patch.hpp>

#include "base/text.hpp"
#include "diff/patch/listing.hpp"

namespace topofile {
namespace {

using patching::Listing;

struct Line {
    std::string_view text;
    Offset at = 0;
};

/// Without blank lines, comments, and blanks at the ends of lines.
std::vector<Line> lines_of(std::string_view patch) {
    std::vector<Line> lines;
    for (std::size_t at = 0; at < patch.size();) {
        const std::string_view line = patch.substr(at, patch.find('\n', at) - at);
        if (const std::string_view text = trim(line); !text.empty() && !text.starts_with('#')) {
            lines.push_back({text, static_cast<Offset>(at)});
        }
        at += line.size() + 1;
    }
    return lines;
}

struct Fingerprints {
    std::string_view input;
    std::string_view result;
};

Fingerprints read_header(std::span<const Line> lines, PatchDirection direction, Problems& problems) {
    if (lines.empty() || !lines[0].text.starts_with("topofile patch ")) {
        problems.fail(ErrorCode::bad_syntax, no_offset,
                      "this is not a patch; `topofile diff --format patch` writes one");
    }
    if (lines[0].text != "topofile patch 1") {
        problems.fail(ErrorCode::too_new, lines[0].at,
                      fmt::format("this release reads version 1 of patches, but found {}", in_quotes(lines[0].text)));
    }
    if (lines.size() < 3 || !lines[1].text.starts_with("from ") || !lines[2].text.starts_with("to ")) {
        problems.fail(ErrorCode::bad_syntax, lines[0].at, "the patch is damaged: it lacks its `from` and `to` lines");
    }
    const std::string_view from = words(lines[1].text).back();
    const std::string_view to = words(lines[2].text).back();
    return direction == PatchDirection::forward ? Fingerprints{from, to} : Fingerprints{to, from};
}

/// An earlier release may have made the patch, and have read less of the same hwloc file, NCCL file or snapshot.
Listing listing_that_fits(const Topology& input, Fingerprints expected, PatchDirection direction, Problems& problems) {
    std::string_view why = "it was made for another topology";
    for (unsigned minor = minor_version_of(input.machine());; minor = std::min(minor - 1, format_minor)) {
        Listing listing = patching::listing_of(input, minor);
        const std::string found = patching::fingerprint_of(listing);
        if (found == expected.input) {
            return listing;
        }
        if (found == expected.result) {
            why = direction == PatchDirection::forward ? "it is applied already" : "it is not applied";
        }
        if (minor == 0) {
            problems.fail(ErrorCode::bad_request, no_offset, fmt::format("the patch does not fit the input: {}", why));
        }
    }
}

Listing edited(const Listing& input, std::span<const Line> lines, PatchDirection direction, Problems& problems) {
    const bool forward = direction == PatchDirection::forward;
    Listing result;
    std::span<const std::string> rest = input;
    for (const Line& line : lines) {
        const auto require = [&](bool condition) {
            if (!condition) {
                problems.fail(ErrorCode::bad_syntax, line.at, "the patch is damaged at " + in_quotes(line.text));
            }
        };
        if (line.text.starts_with(forward ? '+' : '-')) {
            result.emplace_back(line.text.substr(1));
        } else if (line.text.starts_with(forward ? '-' : '+')) {
            require(!rest.empty() && rest.front() == line.text.substr(1));
            rest = rest.subspan(1);
        } else {
            const std::vector<std::string_view> parts = words(line.text);
            const auto place =
                parts.size() == 3 && parts[0] == "@" ? parse_unsigned(parts[forward ? 1 : 2]) : std::nullopt;
            require(place && *place <= input.size() && input.size() - *place <= rest.size());
            const auto kept = rest.first(rest.size() - (input.size() - *place));
            result.insert(result.end(), kept.begin(), kept.end());
            rest = rest.subspan(kept.size());
        }
    }
    result.insert(result.end(), rest.begin(), rest.end());
    return result;
}

}  // namespace

Topology apply_patch(const Topology& input, std::string_view patch, const std::string& name, PatchDirection direction) {
    Problems problems(name, patch);
    const std::vector<Line> lines = lines_of(patch);
    const Fingerprints expected = read_header(lines, direction, problems);
    const Listing before = listing_that_fits(input, expected, direction, problems);
    const Listing after = edited(before, std::span(lines).subspan(3), direction, problems);
    if (patching::fingerprint_of(after) != expected.result) {
        problems.fail(ErrorCode::bad_syntax, no_offset, "the patch is damaged: it was cut short or edited");
    }
    Topology result = patching::topology_of(after, problems);
    // What contradicts itself in the result did so in the topology that the patch was made from.
    Diagnostics known_already;
    problems.settle(known_already);
    return result;
}

}  // namespace topofile
