#include "capture/source/watch.hpp"

#include <algorithm>
#include <condition_variable>
#include <fmt/format.h>
#include <mutex>
#include <thread>

#include "base/text.hpp"

namespace topofile::sysfs {
namespace {

using namespace std::chrono_literals;
using WatchClock = std::chrono::steady_clock;

/// Each stuck call costs a thread, and the memory of half a capture.
constexpr std::size_t most_attempts = 200;

/// The outcome of one call of any sort.
struct Reply {
    bool came = false;
    std::optional<Failure> failure = Failure::missing;
    std::string bytes;
};

struct Outcome {
    std::any value;
    std::exception_ptr error;
};

/// What the watcher and its threads share. The mutex also guards what the watcher reads of each attempt.
struct Watch {
    std::filesystem::path root;
    std::function<std::unique_ptr<Folder>()> open;
    Deadline deadline;
    std::function<std::any(Attempt&)> job;
    std::function<void(const std::string&)> progress;
    std::mutex mutex;
    std::condition_variable finished;
    std::size_t lines_told = 0;
};

/// A folder on the way from the root. One that is known only from an earlier attempt's notes is opened when needed.
struct Step {
    std::shared_ptr<Step> parent;
    std::string name;
    std::unique_ptr<Folder> folder;

    const Folder& opened(const Watch& watch) {
        if (!folder) {
            folder = parent ? parent->opened(watch).folder_again(name) : watch.open();
        }
        return *folder;
    }

    [[nodiscard]] std::string path(const std::string& entry) const {
        const std::string own = parent ? parent->path(name) : "";
        return own.empty() || entry.empty() ? own + entry : own + '/' + entry;
    }
};

class WatchedAttempt final : public Attempt {
public:
    WatchedAttempt(std::shared_ptr<Watch> watch, std::vector<Reply> notes)
        : watch(std::move(watch)), notes(std::move(notes)), inherited(this->notes.size()) {}

    [[nodiscard]] std::unique_ptr<Folder> open_root() override;
    [[nodiscard]] const std::vector<std::string>& unanswered() const override { return unanswered_; }
    [[nodiscard]] Deadline deadline() const override { return watch->deadline; }

    void tell(const std::string& line) override {
        const std::scoped_lock lock(watch->mutex);
        if (++lines_ > watch->lines_told && !abandoned && watch->progress) {
            watch->lines_told = lines_;
            watch->progress(line);
        }
    }

    /// The noted reply, or else that of `call`. Valid until the next.
    template <class Call>
    const Reply& ask(const Step& folder, const std::string& entry, Call call) {
        if (asked_ == notes.size()) {
            begin(folder, entry);
            try {
                end(call());
            } catch (...) {
                end({});
                throw;
            }
        }
        const Reply& reply = notes[asked_++];
        if (!reply.came) {
            unanswered_.push_back(folder.path(entry));
        }
        return reply;
    }

    /// A device that has left two of its files hanging would do so with all.
    [[nodiscard]] bool has_given_up_on(const Step& folder) const {
        return unanswered_.size() >= 2 && std::ranges::count(unanswered_, folder.path(""), [](const std::string& path) {
                                              return std::filesystem::path(path).parent_path().string();
                                          }) >= 2;
    }

    struct Waiting {
        Deadline since;
        const Step* folder = nullptr;
        const std::string* entry = nullptr;
    };

    const std::shared_ptr<Watch> watch;
    /// During a call, the last says that no reply came.
    std::vector<Reply> notes;
    const std::size_t inherited;
    std::optional<Waiting> waiting;
    std::optional<Outcome> outcome;
    bool abandoned = false;

private:
    void begin(const Step& folder, const std::string& entry) {
        const std::scoped_lock lock(watch->mutex);
        const Deadline now = WatchClock::now();
        if (abandoned || now >= watch->deadline) {
            const std::string path = unanswered_.empty() ? folder.path(entry) : unanswered_.front();
            throw TimeIsUp(ErrorCode::io, {.file = (watch->root / path).string()}, "no answer within the timeout");
        }
        notes.emplace_back();
        waiting = {.since = now, .folder = &folder, .entry = &entry};
    }

    void end(Reply reply) {
        const std::scoped_lock lock(watch->mutex);
        notes.back() = std::move(reply);
        notes.back().came = true;
        waiting.reset();
    }

    std::size_t asked_ = 0;
    std::size_t lines_ = 0;
    std::vector<std::string> unanswered_;
};

template <class T>
Reply reply_to(Opened<T> opened, std::unique_ptr<T>& handle) {
    handle = std::move(opened.handle);
    return {.failure = handle ? std::nullopt : std::optional(opened.failure)};
}

class WatchedFile final : public File {
public:
    WatchedFile(WatchedAttempt& attempt, std::shared_ptr<Step> folder, std::string name, std::unique_ptr<File> file)
        : attempt_(attempt), folder_(std::move(folder)), name_(std::move(name)), file_(std::move(file)) {}

    [[nodiscard]] Read read(std::size_t offset, std::span<char> into) const override {
        if (hangs_) {
            return {.failure = Failure::missing};
        }
        const Reply& reply = attempt_.ask(*folder_, name_, [&] {
            file_ = file_ ? std::move(file_) : folder_->opened(*attempt_.watch).file(name_).handle;
            const Read got = file_ ? file_->read(offset, into) : Read{.failure = Failure::missing};
            return Reply{.failure = got.failure, .bytes = std::string(into.data(), got.bytes)};
        });
        hangs_ = !reply.came;
        return {.bytes = reply.bytes.copy(into.data(), into.size()), .failure = reply.failure};
    }

private:
    WatchedAttempt& attempt_;
    std::shared_ptr<Step> folder_;
    std::string name_;
    mutable std::unique_ptr<File> file_;
    mutable bool hangs_ = false;
};

class WatchedFolder final : public Folder {
public:
    WatchedFolder(WatchedAttempt& attempt, Step step)
        : attempt_(attempt), step_(std::make_shared<Step>(std::move(step))) {}

    [[nodiscard]] Opened<Folder> folder(const std::string& name) const override {
        Step below{.parent = step_, .name = name};
        const Reply& reply = attempt_.ask(*step_, name, [&] { return reply_to(real().folder(name), below.folder); });
        if (reply.failure) {
            return {.failure = *reply.failure};
        }
        return {.handle = std::make_unique<WatchedFolder>(attempt_, std::move(below))};
    }

    [[nodiscard]] std::unique_ptr<Folder> folder_again(const std::string& name) const override {
        return std::make_unique<WatchedFolder>(attempt_, Step{.parent = step_, .name = name});
    }

    [[nodiscard]] Opened<File> file(const std::string& name) const override {
        if (attempt_.has_given_up_on(*step_)) {
            return {};
        }
        std::unique_ptr<File> file;
        const Reply& reply = attempt_.ask(*step_, name, [&] { return reply_to(real().file(name), file); });
        if (reply.failure) {
            return {.failure = *reply.failure};
        }
        return {.handle = std::make_unique<WatchedFile>(attempt_, step_, name, std::move(file))};
    }

    [[nodiscard]] std::optional<std::string> link_target(const std::string& name) const override {
        const Reply& reply =
            attempt_.ask(*step_, name, [&] { return Reply{.bytes = real().link_target(name).value_or("")}; });
        return reply.bytes.empty() ? std::nullopt : std::optional(reply.bytes);
    }

    [[nodiscard]] std::optional<std::vector<std::string>> names() const override {
        const Reply& reply = attempt_.ask(*step_, "", [&] {
            const auto found = real().names();
            return found ? Reply{.bytes = fmt::to_string(fmt::join(*found, "/"))} : Reply{.failure = Failure::denied};
        });
        if (reply.failure == Failure::denied) {
            return std::nullopt;
        }
        const auto found = reply.bytes.empty() ? std::vector<std::string_view>() : split(reply.bytes, '/');
        return std::vector<std::string>(found.begin(), found.end());
    }

private:
    [[nodiscard]] const Folder& real() const { return step_->opened(*attempt_.watch); }

    WatchedAttempt& attempt_;
    std::shared_ptr<Step> step_;
};

std::unique_ptr<Folder> WatchedAttempt::open_root() { return std::make_unique<WatchedFolder>(*this, Step()); }

class Watcher {
public:
    explicit Watcher(std::shared_ptr<Watch> watch) : watch_(std::move(watch)), lock_(watch_->mutex) {}
    Watcher(const Watcher&) = delete;
    Watcher& operator=(const Watcher&) = delete;
    ~Watcher() { abandon_from(0); }

    Outcome run() {
        start({});
        while (true) {
            follow_whichever_woke();
            const WatchedAttempt& newest = *attempts_.back();
            const Deadline now = WatchClock::now();
            const bool is_late = now >= watch_->deadline;
            if (newest.outcome && !(is_late && stand_by_)) {
                stand_by_ = newest.outcome;
            }
            if (stand_by_ && (is_late || (newest.outcome && attempts_.size() == 1))) {
                return std::move(*stand_by_);
            }
            // The more that hangs, the less each can be waited for.
            const auto patience = std::clamp<WatchClock::duration>((watch_->deadline - now) / 12, 20ms, 1s);
            if (newest.waiting &&
                (is_late || (now - newest.waiting->since >= patience && attempts_.size() < most_attempts))) {
                if (watch_->progress) {
                    watch_->progress(fmt::format(
                        "no answer from {}; reading on",
                        printable((watch_->root / newest.waiting->folder->path(*newest.waiting->entry)).string())));
                }
                start(newest.notes);
            }
            watch_->finished.wait_for(lock_, patience / 4);
        }
    }

private:
    void start(std::vector<Reply> notes) {
        const auto attempt = std::make_shared<WatchedAttempt>(watch_, std::move(notes));
        attempts_.push_back(attempt);
        std::thread([attempt] {
            Outcome outcome;
            try {
                outcome.value = attempt->watch->job(*attempt);
            } catch (...) {
                outcome.error = std::current_exception();
            }
            const std::scoped_lock lock(attempt->watch->mutex);
            attempt->outcome = std::move(outcome);
            attempt->watch->finished.notify_one();
        }).detach();
    }

    /// An attempt that got its answer after all knows more than those that went on without.
    void follow_whichever_woke() {
        for (std::size_t next = 1; next < attempts_.size(); ++next) {
            if (attempts_[next - 1]->notes[attempts_[next]->inherited - 1].came) {
                abandon_from(next);
            }
        }
    }

    void abandon_from(std::size_t first) {
        for (; attempts_.size() > first; attempts_.pop_back()) {
            attempts_.back()->abandoned = true;
        }
    }

    std::shared_ptr<Watch> watch_;
    std::unique_lock<std::mutex> lock_;
    /// Each but the last is stuck at the call that the next took for failed.
    std::vector<std::shared_ptr<WatchedAttempt>> attempts_;
    /// What there is to return if nothing better comes.
    std::optional<Outcome> stand_by_;
};

}  // namespace

std::any run_watched(const std::filesystem::path& root, std::function<std::unique_ptr<Folder>()> open, double seconds,
                     std::function<std::any(Attempt&)> job, std::function<void(const std::string&)> progress) {
    constexpr double a_year = 365 * 86400;
    const auto watch = std::make_shared<Watch>();
    watch->root = root;
    watch->open = std::move(open);
    watch->deadline = WatchClock::now() + std::chrono::duration_cast<WatchClock::duration>(
                                              std::chrono::duration<double>(std::min(seconds, a_year)));
    watch->job = std::move(job);
    watch->progress = std::move(progress);
    Outcome outcome = Watcher(watch).run();
    if (outcome.error) {
        std::rethrow_exception(outcome.error);
    }
    return std::move(outcome.value);
}

}  // namespace topofile::sysfs
