#include "cli/run.hpp"

int main(int argc, char** argv) {
    using namespace topofile::cli;
    return guarded([&] {
        const std::span<char* const> words(argv + 1, argv + argc);
        const std::string_view first = words.empty() ? "" : words.front();
        if (first == "--version") {
            return print_version("topofile-capture");
        }
        if (first == "probes") {
            return run_command("probes", "topofile-capture probes", words.subspan(1));
        }
        return run_command("capture", "topofile-capture", words);
    });
}
