#pragma once
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <topofile/diagnostics.hpp>
#include <vector>

/// Commands are declared as data. One file turns that into CLI11; others into manual pages and completions.
namespace topofile::cli {

inline constexpr int exit_fine = 0;
inline constexpr int exit_differs = 1;
inline constexpr int exit_trouble = 2;

struct Option {
    /// `--fail-on` for an option; a word in capitals, such as `INPUT`, for a positional argument.
    std::string name;
    /// `-o`, if it has a short form.
    std::string letter;
    /// What help calls its value, such as `FILE`. An option without one is a flag.
    std::string value;
    std::string help;
    /// The values allowed, in lower case. Any letter case is accepted.
    std::vector<std::string> choices;
    /// The value when it is not given.
    std::string fallback;
    /// A variable that gives it when no flag does. It ranks above the config file.
    std::string environment;
    bool required = false;
    /// An option that may be given again, or a positional argument that takes all the rest.
    bool repeats = false;
    /// A config file that sets it is refused.
    bool command_line_only = false;
    /// Its value may be a file that the command reads, which `spare_inputs` keeps from being destroyed.
    bool is_input = false;
    /// A value that is none of the `choices` names a file.
    bool or_file = false;
};

struct Example {
    std::string command;
    std::string meaning;
};

/// What the user gave, by `Option::name`.
class Arguments {
public:
    using Values = std::map<std::string, std::vector<std::string>, std::less<>>;
    /// For the options that a config file gave: the line of each value.
    using Origins = std::map<std::string, std::vector<Location>, std::less<>>;
    Arguments(Values values, Origins origins, std::vector<std::string> inputs)
        : values_(std::move(values)), origins_(std::move(origins)), inputs_(std::move(inputs)) {}

    [[nodiscard]] bool flag(std::string_view name) const { return !values(name).empty(); }
    /// True if the command has the option at all.
    [[nodiscard]] bool has(std::string_view name) const { return values_.contains(name); }
    [[nodiscard]] bool is_from_config(std::string_view name) const { return origins_.contains(name); }
    [[nodiscard]] std::optional<std::string> value(std::string_view name) const;
    /// For an option that is required or has a fallback.
    [[nodiscard]] const std::string& at(std::string_view name) const;
    [[nodiscard]] const std::vector<std::string>& values(std::string_view name) const;
    /// Throws Error unless it is a decimal number from `least` to `most`.
    [[nodiscard]] std::optional<std::uint64_t> number(std::string_view name, std::uint64_t least = 0,
                                                      std::uint64_t most = UINT32_MAX) const;
    /// Tries each value that a config file gave the option, and puts its file and line on an Error that `use` throws.
    void vet(std::string_view name, const std::function<void(const std::string&)>& use) const;
    /// The values of the options that are inputs, and the config file.
    [[nodiscard]] const std::vector<std::string>& inputs() const { return inputs_; }

private:
    Values values_;
    Origins origins_;
    std::vector<std::string> inputs_;
};

struct Command {
    /// Paragraphs for `--help` and the manual page; the exit codes belong here.
    std::string description;
    /// One named `--config` is read as a file of further options, where a name that no command knows is an error.
    std::vector<Option> options;
    std::vector<Example> examples;
    /// Its options that mean something else to other commands. A config file sets them only in its own section.
    std::vector<std::string> foreign_settings;
    /// The config file to read, if it exists, when `--config` is not given.
    std::function<std::string(const Arguments&)> default_config;
    /// Returns the exit code. A thrown Error is printed as one line, and gives `exit_trouble`.
    std::function<int(const Arguments&)> run;
};

/// A command's file defines one of these at namespace scope, which enrols it in each program that links the file.
struct Registration {
    /// `rank` orders the list in `--help`. Only the command that runs is defined, which keeps start-up short.
    Registration(int rank, std::string_view name, std::string_view summary, Command (*define)()) noexcept;

    int rank;
    std::string_view name;
    std::string_view summary;
    Command (*define)();
    const Registration* next;
};

/// By rising rank.
[[nodiscard]] std::vector<const Registration*> registered_commands();

}  // namespace topofile::cli
