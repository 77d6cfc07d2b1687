#pragma once
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace topofile::sysfs {

struct ProgramRun {
    enum class End : std::uint8_t { exited, not_found, not_started, killed, timed_out, too_long };

    End end = End::exited;
    int status = 0;
    /// Standard output and standard error, as far as they got.
    std::string output;
};

/// Runs a program from PATH, without a shell and without input. At the deadline it is killed, and abandoned if that
/// does not end it, as with a process that is stuck in a driver.
[[nodiscard]] ProgramRun run_program(std::vector<std::string> command, std::chrono::steady_clock::time_point deadline);

}  // namespace topofile::sysfs
