#include "commands/policy_options.hpp"

#include <algorithm>
#include <cctype>
#include <fmt/format.h>
#include <topofile/diff.hpp>
#include <topofile/io.hpp>

#include "cli/common.hpp"

namespace topofile::cli {
namespace {

/// Only the library knows which attributes, rules and selectors there are, so they are tried on this.
const Topology& empty_machine() {
    Diagnostics none;
    static const Topology nothing = parse(R"(<topofile version="1.0"><machine/></topofile>)", "", none);
    return nothing;
}

void try_options(const CheckOptions& options) { std::ignore = check(empty_machine(), options); }

void try_name(Weighed sort, const std::string& name) {
    if (sort == Weighed::attributes) {
        try_attribute(name);
    } else {
        try_options({.skip = {name}});
    }
}

bool is_name_of(Weighed sort, const std::string& name) {
    try {
        try_name(sort, name);
        return true;
    } catch (const Error&) {
        return false;
    }
}

std::optional<Severity> level_in(const std::string& setting, Weighed wanted) {
    const std::size_t equals = setting.rfind('=');
    std::string word = equals == std::string::npos ? "" : setting.substr(equals + 1);
    std::erase(word, ' ');
    std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
    for (const Severity severity : {Severity::info, Severity::warning, Severity::error}) {
        if (word == to_string(severity)) {
            return severity;
        }
    }
    if (word != "silent") {
        throw Error(ErrorCode::bad_request,
                    fmt::format("--severity: expected {}=error, warning, info or silent, found \"{}\"",
                                wanted == Weighed::rules ? "RULE" : "ATTRIBUTE", setting));
    }
    return std::nullopt;
}

/// Each `--skip` may name several, with commas between them.
std::vector<std::string> rules_in(const std::string& list) {
    std::vector<std::string> rules;
    for (std::size_t start = 0; start < list.size();) {
        const std::size_t end = std::min(list.find(',', start), list.size());
        rules.push_back(list.substr(start, end - start));
        start = end + 1;
    }
    return rules;
}

}  // namespace

void try_attribute(const std::string& attribute) {
    std::ignore = diff(empty_machine(), empty_machine(), {.ignore_attributes = {attribute}});
}

std::map<std::string, std::optional<Severity>> severities_of(const Arguments& arguments, Weighed wanted) {
    const Weighed other = wanted == Weighed::rules ? Weighed::attributes : Weighed::rules;
    const bool shared =
        arguments.is_from_config("--severity") || (arguments.has("--waive") && arguments.has("--ignore-attribute"));
    std::map<std::string, std::optional<Severity>> severities;
    const auto take = [&](const std::string& setting) {
        const std::optional<Severity> level = level_in(setting, wanted);
        const std::string name = setting.substr(0, setting.rfind('='));
        // `link_width` is the attribute, although it would also pass for the rule `link-width`.
        const bool spelt_for_other = wanted == Weighed::rules && name.find('_') != std::string::npos;
        if (!shared || (!spelt_for_other && is_name_of(wanted, name)) || !is_name_of(other, name)) {
            // The error is that of the sort which the name looks like.
            const bool looks_like_rule = shared && name.find('-') != std::string::npos;
            try_name(looks_like_rule && !is_name_of(wanted, name) ? Weighed::rules : wanted, name);
            severities[name] = level;
        }
    };
    arguments.vet("--severity", take);
    std::ranges::for_each(arguments.values("--severity"), take);
    return severities;
}

std::vector<Option> with_policy_options(std::vector<Option> options) {
    options.insert(options.end(),
                   {{.name = "--skip", .value = "RULE", .help = "Leave out these health rules", .repeats = true},
                    {.name = "--waive",
                     .value = "RULE=SELECTOR",
                     .help = "Only count this rule's findings in these objects, as in port-down=mlx5_2/1",
                     .repeats = true}});
    return options;
}

Option spec_option() {
    return {.name = "--spec",
            .value = "FILE",
            .help = "Hold each machine to the expectations in this TOML file",
            .repeats = true,
            .is_input = true};
}

CheckOptions check_options(const Arguments& arguments) {
    arguments.vet("--skip", [](const std::string& list) { try_options({.skip = rules_in(list)}); });
    arguments.vet("--waive", [](const std::string& waiver) { try_options({.waive = {waiver}}); });
    arguments.vet("--ignore", [](const std::string& selector) { try_options({.ignore = {selector}}); });
    arguments.vet("--spec", require_input);
    CheckOptions options;
    options.severities = severities_of(arguments, Weighed::rules);
    options.ignore = arguments.values("--ignore");
    options.waive = arguments.values("--waive");
    for (const std::string& list : arguments.values("--skip")) {
        std::ranges::move(rules_in(list), std::back_inserter(options.skip));
    }
    for (const std::string& file : arguments.values("--spec")) {
        options.specs.push_back(Spec::parse(read_file_text(file), file == "-" ? "standard input" : file));
    }
    return options;
}

}  // namespace topofile::cli
