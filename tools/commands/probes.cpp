#include <algorithm>
#include <cctype>
#include <charconv>
#include <fmt/format.h>
#include <set>
#include <topofile/capture.hpp>
#include <unistd.h>

#include "cli/common.hpp"
#include "cli/console.hpp"
#include "cli/stand_in.hpp"
#include "commands/probes_options.hpp"

namespace topofile::cli {
namespace {

constexpr std::string_view variable_prefix = "TOPOFILE_PROBE_";

/// `pci.wake` is `--probe-pci-wake`, and `TOPOFILE_PROBE_PCI_WAKE`.
Option option_for(const ProbeSetting& setting) {
    using enum ProbeSetting::Type;
    Option option{.name = "--probe-",
                  .value = setting.type == on_off   ? "on|off"
                           : setting.type == number ? "N"
                                                    : "FILE",
                  .help = setting.help,
                  .environment = std::string(variable_prefix),
                  .is_input = setting.type == file};
    for (const char letter : setting.name) {
        const bool separates = letter == '.' || letter == '_';
        option.name += separates ? '-' : letter;
        option.environment += separates ? '_' : static_cast<char>(std::toupper(letter));
    }
    return option;
}

void refuse_unknown_variables(const std::set<std::string, std::less<>>& known) {
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view assignment = *entry;
        const std::string_view name = assignment.substr(0, assignment.find('='));
        if (name.starts_with(variable_prefix) && !known.contains(name)) {
            throw Error(ErrorCode::bad_request,
                        fmt::format("unknown variable {}; `topofile probes` lists the settings", name));
        }
    }
}

Command define_probes() {
    return {
        .description =
            "Lists the probes that `capture` runs, in order, with their parameters and the values now in force.\n\n"
            "A setting comes from its option, or else its TOPOFILE_PROBE_ variable, or else the --config file. An "
            "unknown name is an error, with exit code 2.",
        .options = with_probe_options({{.name = "--json", .help = "Print JSON"}}),
        .examples = {{"topofile probes", "List the probes and their defaults."},
                     {"topofile probes --config site.toml", "See what a config file changes."}},
        .run =
            [](const Arguments& arguments) {
                std::map<std::string, std::string> settings = given_probe_settings(arguments);
                settings.emplace(nvidia_smi_probe, "on");
                print(format_probes(settings, arguments.flag("--json") ? ReportFormat::json : ReportFormat::text));
                return exit_fine;
            },
    };
}

const Registration probes_command(15, "probes", "List the probes of capture, and their settings", define_probes);

}  // namespace

std::vector<Option> with_probe_options(std::vector<Option> options) {
    options.push_back({.name = "--config",
                       .value = "FILE",
                       .help = "Read options from a file of lines such as `probe-pci-wake = on`"});
    std::ranges::transform(probe_settings(), std::back_inserter(options), option_for);
    return options;
}

std::vector<Option> with_timeout_options(std::vector<Option> options) {
    options.push_back({.name = "--timeout",
                       .value = "SECONDS",
                       .help = "Go on without what has not answered by then; 0 waits for ever",
                       .fallback = "30"});
    options.push_back(
        {.name = "--verbose", .letter = "-v", .help = "Say what each probe did and how long it took, as it goes"});
    return options;
}

void limit_time(CaptureOptions& options, const Arguments& arguments, bool reads_folder) {
    const auto seconds_in = [](const std::string& text) {
        double seconds = -1;
        const char* const end = text.data() + text.size();
        if (std::from_chars(text.data(), end, seconds).ptr != end || !(seconds >= 0)) {
            throw Error(ErrorCode::bad_request,
                        fmt::format("--timeout: expected a number of seconds, found {:?}", text));
        }
        return seconds;
    };
    arguments.vet("--timeout", seconds_in);
    options.timeout = seconds_in(arguments.at("--timeout"));
    if (arguments.flag("--verbose")) {
        options.progress = [](const std::string& line) { note(line); };
    }
    if (reads_folder && options.timeout > 0) {
        continue_in_child();
    }
}

std::vector<Option> with_live_options(std::vector<Option> options) {
    options = with_timeout_options(std::move(options));
    for (const ProbeSetting& setting : probe_settings()) {
        if (setting.name.starts_with(nvidia_smi_probe)) {
            // A config file beside somebody's golden file must not choose a program to run.
            options.emplace_back(option_for(setting)).command_line_only = true;
        }
    }
    return options;
}

Topology open_to_judge(const std::string& input, const Arguments& arguments, Extras extras) {
    CaptureOptions options{.settings = {{counters_probe, extras.counters ? "on" : "off"}}};
    for (const ProbeSetting& setting : input == "live" ? probe_settings() : std::vector<ProbeSetting>()) {
        if (setting.name.starts_with(nvidia_smi_probe)) {
            const std::string fallback =
                setting.name == nvidia_smi_probe && extras.nvidia_smi ? "on" : setting.fallback;
            options.settings[setting.name] = arguments.value(option_for(setting).name).value_or(fallback);
        }
    }
    std::error_code absent;
    limit_time(options, arguments, input == "live" || std::filesystem::is_directory(input, absent));
    return open_input(input, options);
}

std::map<std::string, std::string> given_probe_settings(const Arguments& arguments) {
    std::map<std::string, std::string> given;
    std::set<std::string, std::less<>> variables;
    for (const ProbeSetting& setting : probe_settings()) {
        const Option option = option_for(setting);
        variables.insert(option.environment);
        arguments.vet(option.name, [&](const std::string& value) {
            std::ignore = format_probes({{setting.name, value}}, ReportFormat::text);
        });
        if (const std::optional<std::string> value = arguments.value(option.name)) {
            given.emplace(setting.name, *value);
        }
    }
    refuse_unknown_variables(variables);
    return given;
}

}  // namespace topofile::cli
