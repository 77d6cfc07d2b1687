#include "cli/stand_in.hpp"

#include <array>
#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

#include "cli/heap.hpp"

namespace topofile::cli {
namespace {

int pipe_to_parent = -1;

[[noreturn]] void hand_on_exit(pid_t child, int pipe) {
    constexpr int milliseconds_to_end = 500;
    unsigned char code = 0;
    pollfd closing{.fd = pipe};
    // The pipe closes when the child's last thread has ended.
    if (TEMP_FAILURE_RETRY(::read(pipe, &code, 1)) == 1 && ::poll(&closing, 1, milliseconds_to_end) == 0) {
        ::_exit(code);
    }
    int status = W_EXITCODE(code, 0);
    TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
    if (WIFSIGNALED(status)) {
        std::signal(WTERMSIG(status), SIG_DFL);
        std::raise(WTERMSIG(status));
    }
    ::_exit(WEXITSTATUS(status));
}

}  // namespace

void continue_in_child() {
    if (pipe_to_parent >= 0) {
        return;
    }
    std::array<int, 2> ends{};
    const pid_t child = ::pipe2(ends.data(), O_CLOEXEC) == 0 ? ::fork() : -1;
    if (child < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start a process; --timeout 0 needs none");
    }
    ::close(ends[child == 0 ? 0 : 1]);
    if (child > 0) {
        hand_on_exit(child, ends[0]);
    }
    pipe_to_parent = ends[1];
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    prepare_heap_of_child();
}

void release_parent(int code) {
    if (pipe_to_parent < 0) {
        return;
    }
    std::fflush(nullptr);
    const auto byte = static_cast<unsigned char>(code);
    if (::write(pipe_to_parent, &byte, 1) == 1) {
        // Whoever reads our output waits for these to close.
        ::close(STDIN_FILENO);
        ::close(STDOUT_FILENO);
#ifndef __SANITIZE_ADDRESS__
        ::close(STDERR_FILENO);
#endif
    }
}

}  // namespace topofile::cli
