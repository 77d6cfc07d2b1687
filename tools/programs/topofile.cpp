#include <string>

#include "cli/console.hpp"
#include "cli/help.hpp"
#include "cli/run.hpp"

namespace {

using namespace topofile::cli;

int dispatch(std::span<char* const> words) {
    if (words.empty()) {
        note("a command is required; see `topofile --help`");
        return exit_trouble;
    }
    const std::string first = words.front();
    if (first == "--version") {
        return print_version("topofile");
    }
    if (first != "--help" && first != "-h" && first != "help") {
        return run_command(first, "topofile " + first, words.subspan(1));
    }
    if (words.size() == 1) {
        print(program_help());
        return exit_fine;
    }
    std::string help = "--help";
    char* const word = help.data();
    return run_command(words[1], "topofile " + std::string(words[1]), {&word, 1});
}

}  // namespace

int main(int argc, char** argv) {
    return guarded([&] { return dispatch({argv + 1, argv + argc}); });
}
