#include "cli/parse.hpp"

#include <CLI/CLI.hpp>
#include <filesystem>
#include <fmt/format.h>
#include <topofile/diagnostics.hpp>

#include "cli/config_file.hpp"
#include "cli/console.hpp"

namespace topofile::cli {
namespace {

constexpr std::string_view config_option = "--config";

bool is_positional(const Option& option) { return !option.name.starts_with('-'); }
bool is_flag(const Option& option) { return !is_positional(option) && option.value.empty(); }

[[noreturn]] void refuse(const std::string& message, const Location& where = {}) {
    throw Error(ErrorCode::bad_request, where, message);
}

std::vector<CLI::ConfigItem> items_in(const Statement& statement) {
    CLI::ConfigTOML syntax;
    // The comments are gone, and CLI11 would take a # between quotes for one.
    syntax.comment('\0');
    std::istringstream text(statement.section + '\n' + statement.text);
    std::vector<CLI::ConfigItem> items = syntax.from_config(text);
    // CLI11 marks the start and the end of a section so.
    std::erase_if(items, [](const CLI::ConfigItem& item) { return item.name == "++" || item.name == "--"; });
    return items;
}

std::string key_of(const CLI::ConfigItem& item) {
    std::string key = CLI::detail::to_lower(item.fullname());
    std::ranges::replace_if(
        key, [](char c) { return c == '_' || c == '.'; }, '-');
    return key;
}

const Option* setting_of(const Command& command, std::string_view name) {
    const auto has = [&](std::string_view wanted) { return std::ranges::find(command.options, wanted, &Option::name); };
    return name != config_option && has(name) != command.options.end() && has(config_option) != command.options.end()
               ? &*has(name)
               : nullptr;
}

/// One `key = value` of a config file.
struct ConfigEntry {
    /// The command in whose section it stands, if any.
    std::string command;
    /// As an option: `--fail-on`.
    std::string name;
    std::string as_written;
    std::vector<std::string> values;
    std::vector<Location> lines;
    Location where;

    ConfigEntry(const CLI::ConfigItem& item, const Statement& statement)
        : name(key_of(item)),
          as_written(item.fullname()),
          values(item.inputs),
          lines(statement.locate(item.inputs)),
          where(statement.lines.front().where) {
        for (const Registration* known : registered_commands()) {
            if (command.empty() && CLI::detail::to_lower(as_written).starts_with(std::string(known->name) + '.')) {
                command = known->name;
                name.erase(0, command.size() + 1);
            }
        }

        name.insert(0, "--");
    }

    [[nodiscard]] bool suits(const Option& option) const {
        return !option.command_line_only && std::ranges::all_of(values, [&](const std::string& value) {
            return option.choices.empty() || std::ranges::count(option.choices, CLI::detail::to_lower(value)) > 0;
        });
    }

    /// True if some command takes it. This defines them all, which only a shared file makes worth the time.
    [[nodiscard]] bool is_taken_by_any() const {
        return std::ranges::any_of(registered_commands(), [&](const Registration* known) {
            const Command other = command.empty() || command == known->name ? known->define() : Command();
            const Option* const option = setting_of(other, name);
            return option != nullptr && (suits(*option) || !command.empty());
        });
    }
};

/// One source of values: the command line, the environment or a config file.
class Parser {
public:
    Parser(std::string_view name, const Command& command) : name_(name), command_(command) {
        app_.set_help_flag("-h,--help");
        app_.allow_extras();
        for (const Option& option : command.options) {
            const std::string names = option.letter.empty() ? option.name : option.letter + ',' + option.name;
            CLI::Option* const added = is_flag(option) ? app_.add_flag(names) : app_.add_option(names);
            if (option.repeats && is_positional(option)) {
                added->expected(1, -1)->allow_extra_args();
            }
            added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
            if (!option.environment.empty()) {
                added->envname(option.environment);
            }
            added_.push_back(added);
        }
    }

    /// False if help is asked for.
    bool read_words(std::span<char* const> words) {
        // CLI11 would split a word such as [a,b] into a list, so it never sees what follows "--".
        const auto marker = std::ranges::find(words, std::string_view("--"));
        const std::span<char* const> verbatim(marker == words.end() ? marker : marker + 1, words.end());
        words = {words.begin(), marker};
        try {
            app_.parse(std::vector<std::string>(words.rbegin(), words.rend()));
        } catch (const CLI::CallForHelp&) {
            return false;
        } catch (const CLI::ArgumentMismatch& error) {
            const std::string_view text = error.what();
            refuse(fmt::format("{} needs a value", text.substr(0, text.find(':'))));
        } catch (const CLI::Error& error) {
            refuse(error.what());
        }
        for (const std::string& extra : app_.remaining()) {
            refuse(extra.starts_with('-') && extra != "-" ? fmt::format("unknown option {}", extra)
                                                          : unexpected(extra));
        }
        for (const char* const word : verbatim) {
            add_positional(word);
        }
        return true;
    }

    /// Fills in the options that the command line and the environment left open.
    void read_config(const std::string& file) {
        config_ = file;
        std::vector<ConfigEntry> settings;
        for (const Statement& statement : read_statements(file)) {
            for (const CLI::ConfigItem& item : items_in(statement)) {
                settings.emplace_back(item, statement);
            }
        }
        // A command's own section has the last word.
        std::ranges::stable_partition(settings, [](const ConfigEntry& each) { return each.command.empty(); });
        std::ranges::for_each(settings, [&](const ConfigEntry& each) { add_setting(each); });
    }

    [[nodiscard]] Arguments arguments() const {
        Arguments::Values values;
        std::vector<std::string> inputs{config_};
        for (std::size_t index = 0; index < added_.size(); ++index) {
            const Option& option = command_.options[index];
            const auto setting = settings_.find(option.name);
            std::vector<std::string> given =
                checked(option, setting != settings_.end() ? setting->second : added_[index]->results());
            if (given.empty() && !option.fallback.empty()) {
                given.push_back(option.fallback);
            }
            if (option.is_input) {
                inputs.insert(inputs.end(), given.begin(), given.end());
            }
            values.emplace(option.name, std::move(given));
        }
        return {std::move(values), origins_, std::move(inputs)};
    }

private:
    static std::string unexpected(std::string_view word) { return fmt::format("unexpected argument \"{}\"", word); }

    void add_setting(const ConfigEntry& setting) {
        const std::string& name = setting.name;
        const bool general = setting.command.empty();
        if (general && std::ranges::count(command_.foreign_settings, name) > 0) {
            return;
        }
        const Option* const option = general || setting.command == name_ ? setting_of(command_, name) : nullptr;
        if ((option == nullptr || (general && !setting.suits(*option))) && setting.is_taken_by_any()) {
            return;
        }
        if (option == nullptr) {
            const std::string hint = general ? "" : fmt::format(": {} has no {}", setting.command, name);
            refuse(fmt::format("unknown setting \"{}\"{}", setting.as_written, hint), setting.where);
        }
        if (option->command_line_only) {
            refuse(fmt::format("a config file cannot turn on {}; use the command line", name), setting.where);
        }
        if (added_[static_cast<std::size_t>(option - command_.options.data())]->count() > 0) {
            return;
        }
        for (std::size_t index = 0; index < setting.lines.size(); ++index) {
            checked(*option, {setting.values[index]}, setting.lines[index]);
            // It cannot be an error, since such files have always been taken.
            const auto [first, is_new] = first_lines_.try_emplace(setting.command + name, setting.where.line);
            if (!is_new && !option->repeats) {
                print_warnings({{.where = setting.lines[index],
                                 .message = fmt::format("{} is also set on line {}; the last value counts",
                                                        setting.as_written, first->second)}});
            }
            settings_[name].push_back(setting.values[index]);
            origins_[name].push_back(setting.lines[index]);
        }
    }

    void add_positional(const char* word) {
        for (std::size_t index = 0; index < added_.size(); ++index) {
            const Option& option = command_.options[index];
            if (is_positional(option) && (option.repeats || added_[index]->count() == 0)) {
                added_[index]->allow_extra_args(false)->add_result(std::string(word));
                return;
            }
        }
        refuse(unexpected(word));
    }

    static bool is_on(const Option& flag, const std::string& word, const Location& where) {
        try {
            return CLI::detail::to_flag_value(word) > 0;
        } catch (const std::exception&) {
            refuse(fmt::format("{}: expected true or false, found \"{}\"", flag.name, word), where);
        }
    }

    static std::vector<std::string> checked(const Option& option, std::vector<std::string> given,
                                            const Location& where = {}) {
        if (is_flag(option) && !given.empty() && !is_on(option, given.back(), where)) {
            return {};
        }
        for (std::string& value : given) {
            if (option.choices.empty()) {
                continue;
            }
            const auto choice = std::ranges::find(option.choices, CLI::detail::to_lower(value));
            if (choice != option.choices.end()) {
                value = *choice;
            } else if (!option.or_file) {
                refuse(fmt::format("{}: expected one of {}, found \"{}\"", option.name, fmt::join(option.choices, ", "),
                                   value),
                       where);
            }
        }
        return given;
    }

    std::string_view name_;
    const Command& command_;
    CLI::App app_;
    std::vector<CLI::Option*> added_;
    std::string config_;
    /// What the config file gave.
    Arguments::Values settings_;
    Arguments::Origins origins_;
    /// By section and option.
    std::map<std::string, std::uint32_t> first_lines_;
};

void require_all(const Command& command, const Arguments& arguments, bool positional) {
    for (const Option& option : command.options) {
        if (option.required && is_positional(option) == positional && !arguments.flag(option.name)) {
            refuse(fmt::format("{} is required", option.name));
        }
    }
}

}  // namespace

std::vector<Setting> read_settings(const std::string& file) {
    std::vector<Setting> settings;
    for (const Statement& statement : read_statements(file)) {
        const Location& where = statement.lines.front().where;
        if (statement.text.find('=') == std::string::npos) {
            refuse("expected key = value", where);
        }
        for (const CLI::ConfigItem& item : items_in(statement)) {
            // CLI11 splits a value without quotes at its commas or, if it has none, at its blanks.
            const std::string_view between = statement.text.find(',') != std::string::npos ? ", " : " ";
            settings.push_back({key_of(item), fmt::to_string(fmt::join(item.inputs, between)), where});
        }
    }
    return settings;
}

std::optional<Arguments> parse(std::string_view name, const Command& command, std::span<char* const> words) {
    Parser parser(name, command);
    if (!parser.read_words(words)) {
        return std::nullopt;
    }
    Arguments arguments = parser.arguments();
    require_all(command, arguments, true);
    std::optional<std::string> config = arguments.value(config_option);
    if (!config && command.default_config) {
        std::error_code absent;
        if (std::string beside = command.default_config(arguments); std::filesystem::is_regular_file(beside, absent)) {
            config = std::move(beside);
        }
    }
    if (config) {
        parser.read_config(*config);
        arguments = parser.arguments();
    }
    require_all(command, arguments, false);
    return arguments;
}

}  // namespace topofile::cli
