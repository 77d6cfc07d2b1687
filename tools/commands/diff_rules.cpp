#include "commands/diff_rules.hpp"

#include <filesystem>
#include <topofile/query.hpp>

#include "commands/policy_options.hpp"

namespace topofile::cli {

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
          .help = "Read options from this file; by default, GOLDEN.conf or topofile.conf beside a golden file"}});
    return options;
}

DiffOptions diff_rules(const Arguments& arguments) {
    arguments.vet("--ignore-attribute", try_attribute);
    arguments.vet("--memory-tolerance",
                  [](const std::string& amount) { std::ignore = MemoryTolerance::parse(amount); });
    DiffOptions options{.ignore = arguments.values("--ignore"),
                        .ignore_attributes = arguments.values("--ignore-attribute"),
                        .severities = severities_of(arguments, Weighed::attributes)};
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
