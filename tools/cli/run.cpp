#include "cli/run.hpp"

#include <algorithm>
#include <csignal>
#include <fmt/format.h>
#include <topofile/version.hpp>

#include "cli/console.hpp"
#include "cli/heap.hpp"
#include "cli/help.hpp"
#include "cli/parse.hpp"
#include "cli/stand_in.hpp"

namespace topofile::cli {
namespace {

/// Makes the write fail, so that it is handled. Unlike SIG_IGN, a handler is not passed on by `topofile exec`.
void survive(int signal) {
    std::signal(signal, [](int /*signal*/) {});
}

}  // namespace

int run_command(std::string_view name, std::string_view invocation, std::span<char* const> words) {
    const std::vector<const Registration*> commands = registered_commands();
    const auto entry = std::ranges::find(commands, name, &Registration::name);
    if (entry == commands.end()) {
        std::vector<std::string_view> names;
        std::ranges::transform(commands, std::back_inserter(names), &Registration::name);
        throw Error(ErrorCode::bad_request,
                    fmt::format("unknown command \"{}\"; the commands are {}", name, fmt::join(names, ", ")));
    }
    const Command command = (*entry)->define();
    std::optional<Arguments> arguments;
    try {
        arguments = parse(name, command, words);
    } catch (const Error& error) {
        throw Error(error.code(), error.where(), fmt::format("{}; see `{} --help`", error.message(), invocation));
    }
    if (!arguments) {
        print(command_help(invocation, **entry, command));
        return exit_fine;
    }
    return command.run(*arguments);
}

int print_version(std::string_view program) {
    print(fmt::format("{} {} (file format {})\n", program, library_version(), format_version()));
    return exit_fine;
}

int guarded(const std::function<int()>& job) noexcept {
    prepare_heap();
    survive(SIGPIPE);
    survive(SIGXFSZ);
    int code = exit_trouble;
    try {
        code = job();
    } catch (const std::bad_alloc&) {
        note("out of memory");
    } catch (const std::exception& error) {
        note(error.what());
    }
    release_parent(code);
    return code;
}

}  // namespace topofile::cli
