#include "fleet/workers.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

namespace topofile::fleet {

Workers::Workers(unsigned threads)
    : most_threads_(threads > 0 ? threads : std::max(1U, std::thread::hardware_concurrency())) {}

Workers::~Workers() {
    {
        const std::lock_guard lock(mutex_);
        closing_ = true;
    }
    task_waiting_.notify_all();
    for (std::thread& thread : threads_) {
        thread.join();
    }
}

void Workers::submit(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    task_done_.wait(lock, [&] { return unfinished_ < 2 * most_threads_; });
    if (threads_.size() <= unfinished_ && threads_.size() < most_threads_) {
        threads_.emplace_back([this] { work(); });
    }
    queue_.push_back(std::move(task));
    ++unfinished_;
    task_waiting_.notify_one();
}

void Workers::finish() {
    std::unique_lock lock(mutex_);
    task_done_.wait(lock, [&] { return unfinished_ == 0; });
    if (failure_) {
        std::rethrow_exception(std::exchange(failure_, nullptr));
    }
}

void Workers::for_each(std::size_t count, const std::function<void(std::size_t)>& task) {
    constexpr std::size_t long_run = 200;
    const auto next = std::make_shared<std::atomic<std::size_t>>(0);
    const auto done = std::make_shared<std::size_t>(0);
    for (std::size_t lane = 0; lane < std::min(count, most_threads_); ++lane) {
        submit([this, next, done, count, task] {
            for (std::size_t index = (*next)++; index < count; index = (*next)++) {
                task(index);
                if (progress && count >= long_run) {
                    const std::lock_guard lock(progress_mutex_);
                    progress(++*done, count);
                }
            }
        });
    }
    finish();
}

void Workers::work() {
    std::unique_lock lock(mutex_);
    while (true) {
        task_waiting_.wait(lock, [&] { return closing_ || !queue_.empty(); });
        if (closing_) {
            return;
        }
        const std::function<void()> task = std::move(queue_.front());
        queue_.pop_front();
        lock.unlock();
        std::exception_ptr failure;
        try {
            task();
        } catch (...) {
            failure = std::current_exception();
        }
        lock.lock();
        failure_ = failure_ ? failure_ : failure;
        --unfinished_;
        task_done_.notify_one();
    }
}

}  // namespace topofile::fleet
