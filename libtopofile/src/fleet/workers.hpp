#pragma once
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace topofile::fleet {

/// Threads behind a short queue, so that whoever feeds them cannot run ahead and fill memory.
class Workers {
public:
    /// 0 is one thread for each CPU.
    explicit Workers(unsigned threads);
    Workers(const Workers&) = delete;
    Workers& operator=(const Workers&) = delete;
    ~Workers();

    /// Blocks while the queue is full.
    void submit(std::function<void()> task);
    /// Waits for all tasks, then throws the first exception that one threw.
    void finish();
    /// Runs `task` for each index below `count`, and finishes.
    void for_each(std::size_t count, const std::function<void(std::size_t)>& task);

    /// Told, one call at a time, how far a long `for_each` has come.
    std::function<void(std::size_t done, std::size_t all)> progress;

private:
    void work();

    std::size_t most_threads_;
    std::mutex progress_mutex_;
    std::mutex mutex_;
    std::condition_variable task_waiting_;
    std::condition_variable task_done_;
    std::deque<std::function<void()>> queue_;
    /// Those that wait and those that run.
    std::size_t unfinished_ = 0;
    bool closing_ = false;
    std::exception_ptr failure_;
    std::vector<std::thread> threads_;
};

}  // namespace topofile::fleet
