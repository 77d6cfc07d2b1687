#include <fmt/format.h>
#include <topofile/io.hpp>

#include "cli/run.hpp"
#include "describe/describe.hpp"

namespace {

using namespace topofile::cli;

void write(const std::filesystem::path& file, std::string_view text) {
    std::filesystem::create_directories(file.parent_path());
    topofile::write_file(file, text);
}

/// One line for each thing that a script may rely on; tests/interface holds it to the record.
std::string interface_lines(const Commands& commands) {
    std::string lines;
    for (const DefinedCommand& defined : commands) {
        lines += fmt::format("{}\n", defined.name);
        for (const Option& option : defined.command.options) {
            for (const std::string& word : {option.name, option.letter, option.environment}) {
                lines += word.empty() ? "" : fmt::format("{} {}\n", defined.name, word);
            }
            for (const std::string& choice : option.choices) {
                lines += fmt::format("{} {} {}\n", defined.name, option.name, choice);
            }
        }
    }
    return lines;
}

int describe_all(const std::filesystem::path& folder) {
    Commands commands;
    for (const Registration* entry : registered_commands()) {
        commands.push_back({entry->name, entry->summary, entry->define()});
        write(folder / fmt::format("man/man1/topofile-{}.1", entry->name), command_manual(commands.back()));
    }
    write(folder / "man/man1/topofile.1", program_manual(commands));
    write(folder / "bash-completion/completions/topofile", bash_completion(commands));
    write(folder / "zsh/site-functions/_topofile", zsh_completion(commands));
    write(folder / "flags.txt", interface_lines(commands));
    return exit_fine;
}

}  // namespace

int main(int argc, char** argv) {
    return guarded([&] { return describe_all(argc > 1 ? argv[1] : "."); });
}
