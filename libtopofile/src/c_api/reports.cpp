#include <algorithm>
#include <array>
#include <topofile/check.hpp>
#include <topofile/diff.hpp>
#include <topofile/io.hpp>
#include <topofile/validation.hpp>

#include "c_api/boundary.hpp"

using namespace topofile;
using namespace topofile::c_api;

namespace {

ReportFormat report_format(const char* word) {
    using enum ReportFormat;
    return choice_of<ReportFormat>(word, "the format",
                                   {{"text", text},
                                    {"json", json},
                                    {"junit", junit},
                                    {"markdown", markdown},
                                    {"github", github},
                                    {"reason", reason},
                                    {"prometheus", prometheus}});
}

CheckOptions check_options(const char* const* given, Severity& fail_on) {
    CheckOptions options;
    Diagnostics warnings;
    for (const auto& [name, value] : options_in(given)) {
        if (name == "spec") {
            options.specs.push_back(Spec::parse(read_file_text(value), value));
        } else if (name == "since") {
            options.since = load(value, warnings);
        } else if (name == "fail-on") {
            using enum Severity;
            fail_on =
                choice_of<Severity>(value.c_str(), name, {{"error", error}, {"warning", warning}, {"info", info}});
        } else if (name == "skip" || name == "waive" || name == "ignore") {
            (name == "skip" ? options.skip : name == "waive" ? options.waive : options.ignore).push_back(value);
        } else {
            refuse_word(name.c_str(), "an option",
                        std::to_array<std::string_view>({"spec", "since", "skip", "waive", "ignore", "fail-on"}));
        }
    }
    return options;
}

}  // namespace

int topofile_diff(const topofile_topology* golden, const topofile_topology* other, const char* format, char** report,
                  topofile_error** error) {
    return guarded(error, [&] {
        const Diff found = diff(topology_of(golden), topology_of(other));
        if (report) {
            *report = hand_over(format_report(found, {.format = report_format(format)}));
        }
        return found.matches() ? 0 : 1;
    });
}

int topofile_check(const topofile_topology* topology, const char* const* options, const char* format, char** report,
                   topofile_error** error) {
    return guarded(error, [&] {
        Severity fail_on = Severity::error;
        const Health health = check(topology_of(topology), check_options(options, fail_on));
        if (report) {
            *report = hand_over(format_report(health, {.format = report_format(format), .fail_on = fail_on}));
        }
        return health.fails(fail_on) ? 1 : 0;
    });
}

int topofile_validate(const char* input, const char* format, char** report, topofile_error** error) {
    return guarded(error, [&] {
        const Diagnostics problems = validate(required(input, "the input"));
        if (report) {
            using enum ReportFormat;
            *report = hand_over(format_problems(
                problems, choice_of<ReportFormat>(format, "the format", {{"text", text}, {"json", json}})));
        }
        return std::ranges::count(problems, Severity::error, &Diagnostic::severity) > 0 ? 1 : 0;
    });
}
