#include "capture/source/program.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <optional>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/lists.hpp"

namespace topofile::sysfs {
namespace {

using Clock = std::chrono::steady_clock;

/// Returns posix_spawn's error. The child leads a process group, so that a wrapper script can be killed whole.
int spawn(std::vector<std::string>& command, int output, pid_t& child) {
    std::vector<char*> arguments = mapped(command, [](std::string& word) { return word.data(); });
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions{};
    posix_spawnattr_t attributes{};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int error = ::posix_spawnp(&child, arguments.front(), &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

ProgramRun::End collect(int pipe, Clock::time_point deadline, std::string& output) {
    std::array<char, 16384> buffer;
    while (output.size() <= limits::file_bytes) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
        if (left <= 0) {
            return ProgramRun::End::timed_out;
        }
        pollfd wanted{.fd = pipe, .events = POLLIN};
        if (::poll(&wanted, 1, static_cast<int>(std::min<std::int64_t>(left, INT32_MAX))) > 0) {
            const ssize_t count = TEMP_FAILURE_RETRY(::read(pipe, buffer.data(), buffer.size()));
            if (count <= 0) {
                return ProgramRun::End::exited;
            }
            output.append(buffer.data(), static_cast<std::size_t>(count));
        }
    }
    return ProgramRun::End::too_long;
}

/// The status for the W macros, unless the child is still there at the deadline. A host program that ignores SIGCHLD
/// leaves no status, which counts as 0.
std::optional<int> wait_for(pid_t child, Clock::time_point deadline) {
    int status = 0;
    while (::waitpid(child, &status, WNOHANG) == 0) {
        if (Clock::now() >= deadline) {
            return std::nullopt;
        }
        ::poll(nullptr, 0, 1);
    }
    return status;
}

}  // namespace

ProgramRun run_program(std::vector<std::string> command, Clock::time_point deadline) {
    using enum ProgramRun::End;
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
        return {.end = not_started};
    }
    const FileDescriptor from_child(ends[0]);
    pid_t child = 0;
    if (const int error = spawn(command, FileDescriptor(ends[1]).get(), child); error != 0) {
        return {.end = error == ENOENT ? not_found : not_started};
    }
    ProgramRun run;
    run.end = collect(from_child.get(), deadline, run.output);
    if (const std::optional<int> status = run.end == exited ? wait_for(child, deadline) : std::nullopt) {
        run.end = WIFEXITED(*status) ? exited : killed;
        run.status = WEXITSTATUS(*status);
        return run;
    }
    run.end = run.end == exited ? timed_out : run.end;
    ::kill(-child, SIGKILL);
    wait_for(child, Clock::now() + std::chrono::milliseconds(200));
    return run;
}

}  // namespace topofile::sysfs
