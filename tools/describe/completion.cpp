#include <fmt/format.h>

#include "describe/describe.hpp"

namespace topofile::cli {
namespace {

/// Text for inside a single-quoted zsh option specification.
std::string zsh_text(std::string_view text) {
    std::string out;
    for (const char c : text) {
        if (c == '\'') {
            out += "'\\''";
            continue;
        }
        if (c == '[' || c == ']' || c == ':' || c == '\\') {
            out += '\\';
        }
        out += c == '\n' ? ' ' : c;
    }
    return out;
}

std::string zsh_specification(const Option& option, const std::string& name) {
    const std::string start = fmt::format("'{}{}[{}]", option.repeats ? "*" : "", name, zsh_text(option.help));
    if (option.value.empty()) {
        return start + '\'';
    }
    const std::string action =
        option.choices.empty() || option.or_file ? "_files" : fmt::format("({})", fmt::join(option.choices, " "));
    return fmt::format("{}:{}:{}'", start, zsh_text(option.value), action);
}

}  // namespace

std::string bash_completion(const Commands& commands) {
    std::string names;
    std::string choices;
    std::string flags;
    for (const DefinedCommand& defined : commands) {
        names += fmt::format("{} ", defined.name);
        flags += fmt::format("    {}) words='--help", defined.name);
        for (const Option& option : defined.command.options) {
            flags += option.name.starts_with('-') ? ' ' + option.name : "";
            if (!option.choices.empty()) {
                choices += fmt::format("    '{} {}') words='{}' ;;\n", defined.name, option.name,
                                       fmt::join(option.choices, " "));
            }
        }
        flags += "' ;;\n";
    }
    return fmt::format(R"(_topofile() {{
  local words=
  case "${{COMP_WORDS[1]}} $3" in
{}  esac
  [[ $2 != -* ]] || case ${{COMP_WORDS[1]}} in
{}  esac
  ((COMP_CWORD > 1)) || words='{}--help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _topofile topofile
)",
                       choices, flags, names);
}

std::string zsh_completion(const Commands& commands) {
    std::string names;
    std::string cases;
    for (const DefinedCommand& defined : commands) {
        names += fmt::format("    '{}:{}'\n", defined.name, zsh_text(defined.summary));
        cases += fmt::format("  {}) _arguments '--help[Print help]' \\\n", defined.name);
        for (const Option& option : defined.command.options) {
            for (const std::string& name : {option.name, option.letter}) {
                cases += name.starts_with('-') ? fmt::format("    {} \\\n", zsh_specification(option, name)) : "";
            }
        }
        cases += "    '*:input:_files' ;;\n";
    }
    return fmt::format(R"(#compdef topofile
if ((CURRENT == 2)); then
  local -a commands=(
{}  )
  _describe command commands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                       names, cases);
}

}  // namespace topofile::cli
