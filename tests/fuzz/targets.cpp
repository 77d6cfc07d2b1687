#include "fuzz/targets.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <topofile/check.hpp>
#include <topofile/io.hpp>
#include <topofile/patch.hpp>
#include <topofile/query.hpp>

#include "base/cpu_mask.hpp"
#include "capture/inputs.hpp"
#include "format/sibling_reader.hpp"
#include "support/paths.hpp"

namespace topofile::fuzz {
namespace {

void require(bool holds, const char* promise) {
    if (!holds) {
        throw std::logic_error(promise);
    }
}

/// What `make` gives, unless it refuses.
template <class Make>
auto unless_refused(Make make) -> std::optional<decltype(make())> {
    try {
        return make();
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::string write(const Topology& topology, Format format) {
    Diagnostics losses;
    return serialize(topology, {.format = format}, losses);
}

Topology read(std::string_view bytes) {
    Diagnostics warnings;
    return parse(std::string(bytes), "input", warnings);
}

/// A topology that contradicts itself need only be safe to write; a sound one must also come back the same.
template <class Open>
void check_topology(Open open) {
    Diagnostics warnings;
    const std::optional<Topology> topology = unless_refused([&] { return open(warnings); });
    if (!topology) {
        return;
    }
    const std::string xml = write(*topology, Format::xml);
    const std::string from_xml = write(read(xml), Format::xml);
    require(write(read(write(*topology, Format::json)), Format::xml) == from_xml, "the twins hold the same");
    require(!warnings.empty() || from_xml == xml, "a rewrite changes nothing");
    for (const Format format : {Format::hwloc2, Format::nccl}) {
        if (const auto text = unless_refused([&] { return write(*topology, format); })) {
            unless_refused([&] { return read(*text); });
        }
    }
}

/// Content decides the reader, so the targets for files differ only in their seeds.
void feed_file(std::string_view bytes) {
    check_topology([&](Diagnostics& warnings) { return parse(std::string(bytes), "input", warnings); });
    Diagnostics unplaced;
    if (const auto quick = SiblingReader().read(bytes, unplaced); quick && unplaced.empty()) {
        Diagnostics warnings;
        require(*quick == parse(std::string(bytes), "input", warnings) && warnings.empty(), "both XML readers agree");
    }
}

/// Content decides these readers too. A report is also added to a machine that it may or may not be of.
void feed_report(std::string_view bytes) {
    static const Topology known = read(read_file_text(std::string(test::source_dir) + "/fixtures/reports/lspci.txt"));
    feed_file(bytes);
    Diagnostics warnings;
    if (const auto merged = unless_refused([&] { return capture_text(bytes, "input", warnings, &known); });
        merged && *merged) {
        read(write(**merged, Format::xml));
    }
}

void feed_synthetic(std::string_view bytes) {
    // Large machines are slow, and take no path that small ones do not.
    constexpr std::size_t most_objects = 2000;
    Diagnostics found;
    const auto topology = unless_refused([&] { return load("synthetic:" + std::string(bytes), found); });
    if (topology && topology->objects().size() <= most_objects) {
        check_topology([&](Diagnostics& warnings) {
            warnings = found;
            return *topology;
        });
    }
}

void feed_archive(std::string_view bytes) {
    check_topology([&](Diagnostics& warnings) { return capture_archive(bytes, "input", warnings); });
}

const Topology& everything() {
    static const Topology topology = [] {
        Diagnostics warnings;
        return load(std::string(test::source_dir) + "/fixtures/format-1.1/everything.xml", warnings);
    }();
    return topology;
}

void feed_patch(std::string_view bytes) {
    const Topology& input = everything();
    for (const PatchDirection direction : {PatchDirection::forward, PatchDirection::reverse}) {
        if (const auto patched = unless_refused([&] { return apply_patch(input, bytes, "input", direction); })) {
            read(write(*patched, Format::xml));
        }
    }
}

void feed_cpu_set(std::string_view bytes) {
    const std::size_t bar = std::min(bytes.find('|'), bytes.size());
    const auto either_form = [](std::string_view text) {
        return CpuSet::parse(text).value_or(parse_mask(text).value_or(CpuSet()));
    };
    const CpuSet a = either_form(bytes.substr(0, bar));
    const CpuSet b = either_form(bytes.substr(std::min(bar + 1, bytes.size())));
    require(CpuSet::parse(a.to_string()) == a, "a list comes back the same");
    require(parse_mask(kernel_mask(a)) == a && parse_mask(hwloc_mask(a)) == a, "a mask comes back the same");
    require((a | b).size() + (a & b).size() == a.size() + b.size(), "union and intersection add up");
    require(((a - b) | (a & b)) == a && !(a - b).intersects(b), "a difference is the rest");
    require(a.includes(b) == (b - a).empty(), "a subset leaves no rest");
}

void feed_selector(std::string_view bytes) {
    const Topology& topology = everything();
    for (const Object object :
         unless_refused([&] { return select(topology, bytes); }).value_or(std::vector<Object>())) {
        require(topology.find(object.selector()) == object, "an object's selector finds it");
    }
    unless_refused([&] { return select_cpus(topology, bytes); });
    unless_refused([&] { return topology.at(bytes); });
}

void feed_spec(std::string_view bytes) {
    const auto spec = unless_refused([&] { return Spec::parse(bytes, "input"); });
    if (!spec) {
        return;
    }
    const auto health = unless_refused([&] { return check(everything(), {.specs = {*spec}}); });
    require(!health || health->expectations > 0, "a spec asks for something");
    const std::string reason = health ? format_report(*health, {.format = ReportFormat::reason}) : "";
    require(reason.size() <= 201 && reason.find('\n') + 1 == reason.size(), "a reason is one short line, or nothing");
}

constexpr std::array<Target, 18> table{{
    {.name = "xml", .feed = feed_file},
    {.name = "json", .feed = feed_file},
    {.name = "hwloc", .feed = feed_file},
    {.name = "nccl", .feed = feed_file},
    {.name = "synthetic", .feed = feed_synthetic},
    {.name = "archive", .feed = feed_archive},
    {.name = "lspci", .feed = feed_report},
    {.name = "nvidia_query", .feed = feed_report},
    {.name = "nvidia_xml", .feed = feed_report},
    {.name = "nvidia_links", .feed = feed_report},
    {.name = "dmidecode", .feed = feed_report},
    {.name = "lscpu", .feed = feed_report},
    {.name = "numactl", .feed = feed_report},
    {.name = "ticket", .feed = feed_report},
    {.name = "patch", .feed = feed_patch},
    {.name = "cpu_set", .feed = feed_cpu_set},
    {.name = "selector", .feed = feed_selector},
    {.name = "spec", .feed = feed_spec},
}};

}  // namespace

std::span<const Target> targets() { return table; }

}  // namespace topofile::fuzz
