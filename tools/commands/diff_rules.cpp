#include "commands/diff_rules.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fmt/format.h>
#include <topofile/io.hpp>
#include <topofile/query.hpp>

namespace topofile::cli {
namespace {

std::optional<Severity> level_in(const std::string& setting, std::size_t equals) {
    std::string word = equals == std::string::npos ? "" : setting.substr(equals + 1);
    std::erase(word, ' ');
    std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
    for (const Severity severity : {Severity::info, Severity::warning, Severity::error}) {
        if (word == to_string(severity)) {
            return severity;
        }
    }
    if (word != "silent") {
        throw Error(
            ErrorCode::bad_request,
            fmt::format("--severity: expected ATTRIBUTE=error, warning, info or silent, found \"{}\"", setting));
    }
    return std::nullopt;
}

/// Only the diff knows which attributes there are.
void try_attribute(const std::string& attribute) {
    Diagnostics none;
    static const Topology nothing = parse(R"(<topofile version="1.0"><machine/></topofile>)", "", none);
    std::ignore = diff(nothing, nothing, {.ignore_attributes = {attribute}});
}

void vet_rules(const Arguments& arguments) {
    arguments.vet("--ignore-attribute", try_attribute);
    arguments.vet("--severity", [](const std::string& setting) {
        level_in(setting, setting.rfind('='));
        try_attribute(setting.substr(0, setting.rfind('=')));
    });
    arguments.vet("--memory-tolerance",
                  [](const std::string& amount) { std::ignore = MemoryTolerance::parse(amount); });
}

}  // namespace

std::vector<Option> with_diff_rules(std::vector<Option> options) {
    options.insert(
        options.end(),
        {{.name = "--ignore",
          .value = "SELECTOR",
          .help = "Only count the changes in and below these objects, such as mlx5_2, drive or gpu:0-3",
          .repeats = true},
         {.name = "--ignore-attribute",
          .value = "ATTRIBUTE",
          .help = "Only count the changes in this attribute, such as firmware or nic.firmware",
          .repeats = true},
         {.name = "--severity",
          .value = "ATTRIBUTE=LEVEL",
          .help = "Make changes in an attribute error, warning, info or silent, as in gpu.link_width=info",
          .repeats = true},
         {.name = "--memory-tolerance",
          .value = "AMOUNT",
          .help = "How far a NUMA node's memory may be off: a share, a size or both (default: 1%,128MiB)"},
         {.name = "--config",
          .value = "FILE",
          .help = "Read options from this file (default: GOLDEN.conf, or else topofile.conf beside GOLDEN)"}});
    return options;
}

DiffOptions diff_rules(const Arguments& arguments) {
    vet_rules(arguments);
    DiffOptions options{.ignore = arguments.values("--ignore"),
                        .ignore_attributes = arguments.values("--ignore-attribute")};
    for (const std::string& setting : arguments.values("--severity")) {
        const std::size_t equals = setting.rfind('=');
        options.severities[setting.substr(0, equals)] = level_in(setting, equals);
    }
    if (const auto tolerance = arguments.value("--memory-tolerance")) {
        options.memory_tolerance = MemoryTolerance::parse(*tolerance);
    }
    return options;
}

void vet_selector(const Arguments& arguments, const std::string& selector, const Topology& golden) {
    for (const std::string_view option : {"--ignore", "--ignore-attribute", "--severity"}) {
        arguments.vet(option, [&](const std::string& value) {
            // In the last two, a selector stands before the attribute.
            if (option == "--ignore" ? value == selector : value.starts_with(selector + '.')) {
                std::ignore = select(golden, selector);
            }
        });
    }
    std::ignore = select(golden, selector);
}

std::string config_beside(const std::string& golden) {
    std::error_code absent;
    if (!std::filesystem::exists(golden, absent)) {
        return "";
    }
    const std::filesystem::path shared = std::filesystem::path(golden).replace_filename("topofile.conf");
    for (const std::string& file : {golden + ".conf", shared.string()}) {
        if (std::filesystem::is_regular_file(file, absent)) {
            return file;
        }
    }
    return "";
}

}  // namespace topofile::cli
