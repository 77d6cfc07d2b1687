#include <array>
#include <cstdlib>
#include <ctime>
#include <fmt/format.h>
#include <set>
#include <topofile/capture.hpp>

#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/lists.hpp"
#include "capture/anonymize.hpp"
#include "capture/from_archive.hpp"
#include "capture/probes/probes.hpp"
#include "capture/source/memory_tree.hpp"
#include "model/sources.hpp"

namespace topofile {
namespace sysfs {
namespace {

constexpr TarLimits archive_limits{
    .member_bytes = limits::archive_bytes, .total_bytes = limits::archive_bytes, .members = limits::archive_members};
/// How many folders an archive may have above its `sys`.
constexpr unsigned most_top_folders = 3;

bool holds_sysfs(const Folder& folder) {
    return folder.folder("sys").handle != nullptr || folder.link_target("sys").has_value();
}

struct Root {
    std::unique_ptr<Folder> folder;
    /// Its path, for messages.
    std::string label;
};

/// Collects the first two folders at or below `top` that hold `sys`.
void find_roots(Root top, unsigned levels, std::vector<Root>& found) {
    if (holds_sysfs(*top.folder)) {
        found.push_back(std::move(top));
        return;
    }
    std::vector<std::string> names =
        levels > 0 ? top.folder->names().value_or(std::vector<std::string>()) : std::vector<std::string>();
    std::sort(names.begin(), names.end());
    for (const std::string& name : names) {
        // procfs has a `sys` of its own.
        if (auto below = name != "proc" && found.size() < 2 ? top.folder->folder(name).handle : nullptr) {
            find_roots({std::move(below), (std::filesystem::path(top.label) / name).string()}, levels - 1, found);
        }
    }
}

/// `name` is empty for this machine.
Root only_root(std::unique_ptr<Folder> top, const std::string& name, const Location& where) {
    if (top->folder("devices").handle && top->folder("class").handle) {
        throw Error(ErrorCode::bad_request, where, "this is sysfs itself: give the folder that holds it as sys");
    }
    std::vector<Root> roots;
    find_roots({std::move(top), name}, name.empty() ? 0 : most_top_folders, roots);
    if (roots.empty()) {
        throw Error(ErrorCode::bad_syntax, where,
                    name.empty() ? "there is no /sys" : "not a copy of sysfs: found no folder called sys in it");
    }
    if (roots.size() > 1) {
        throw Error(ErrorCode::bad_request, where,
                    fmt::format("holds more than one machine, such as {} and {}; give one, or use `topofile fleet`",
                                roots[0].label, roots[1].label));
    }
    return std::move(roots.front());
}

double milliseconds_now() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

std::string capture_time() {
    constexpr std::uint64_t end_of_year_9999 = 253'402'300'799;
    std::time_t seconds = std::time(nullptr);
    if (const char* const pinned = std::getenv("SOURCE_DATE_EPOCH"); pinned != nullptr && *pinned != '\0') {
        const std::optional<std::uint64_t> number = parse_unsigned(pinned);
        if (!number || *number > end_of_year_9999) {
            throw Error(ErrorCode::bad_request,
                        fmt::format("SOURCE_DATE_EPOCH: expected seconds since 1970, found {}", in_quotes(pinned)));
        }
        seconds = static_cast<std::time_t>(*number);
    }
    std::tm utc{};
    gmtime_r(&seconds, &utc);
    std::array<char, 32> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &utc)};
}

/// Runs the registry over one root.
class ProbeRunner {
public:
    ProbeRunner(Survey& survey, const Builder& builder, Problems& problems)
        : survey_(survey), reader_(survey.reader), builder_(builder), problems_(problems) {}

    /// Returns its line for the log.
    std::string run(const Probe& probe) {
        if (const std::optional<std::string> reason = reason_to_skip(probe)) {
            mark_unread(survey_.machine, probe.name, *reason);
            return fmt::format("{:<12} skipped: {}", probe.name, *reason);
        }
        const double start = milliseconds_now();
        const std::size_t files = reader_.files_opened();
        const std::uint32_t objects = builder_.size();
        const std::string trouble = guarded(probe);
        return fmt::format("{:<12} {:7.2f} ms  read {}, added {}{}", probe.name, milliseconds_now() - start,
                           count_of(reader_.files_opened() - files, "file"),
                           count_of(builder_.size() - objects, "object"), trouble);
    }

private:
    [[nodiscard]] std::optional<std::string> reason_to_skip(const Probe& probe) const {
        if (!survey_.settings.on(std::string(probe.name))) {
            return "probe off";
        }
        if (!probe.needs.empty() && !finished_.contains(probe.needs)) {
            return fmt::format("needs the {} probe", probe.needs);
        }
        return std::nullopt;
    }

    std::string guarded(const Probe& probe) {
        const std::size_t denials = reader_.denials();
        try {
            probe.run(survey_);
        } catch (const std::exception& error) {
            problems_.warn(no_offset, fmt::format("the {} probe failed: {}", probe.name, error.what()));
            mark_unread(survey_.machine, probe.name, "probe failed");
            return "; failed";
        }
        finished_.insert(probe.name);
        if (reader_.denials() == denials) {
            return {};
        }
        mark_unread(survey_.machine, probe.denied_topic.empty() ? probe.name : probe.denied_topic, "not root");
        return fmt::format("; denied {}", count_of(reader_.denials() - denials, "file"));
    }

    Survey& survey_;
    const Reader& reader_;
    const Builder& builder_;
    Problems& problems_;
    std::set<std::string_view> finished_;
};

/// `name` is the root as the user gave it, and empty for this machine.
CaptureResult capture_folder(std::unique_ptr<Folder> top, const std::string& name, const CaptureOptions& options,
                             Diagnostics& warnings) {
    const bool live = name.empty();
    const Location where{.file = live ? "live" : name};
    const Root root = only_root(std::move(top), name, where);
    Reader reader(*root.folder, root.label, warnings);
    SnapshotNotes replayed = SnapshotNotes::parse(
        live ? std::string() : Dir(reader).read_bytes(SnapshotNotes::file_name).value_or(std::string()));
    reader.replay_denials(std::move(replayed.denied));
    Settings::Values given = options.settings;
    given.merge(Settings::from_replay(replayed.settings));
    const Settings settings(given);

    Snapshot snapshot(options.anonymize);
    if (options.snapshot) {
        snapshot.notes().settings = settings.for_replay();
        reader.record_into(&snapshot);
    }
    Builder builder;
    Survey survey{
        .reader = reader, .root = Dir(reader), .settings = settings, .live = live, .machine = builder.machine()};
    snapshot.notes().reader_version = declare_source(survey.machine, "sysfs", replayed.reader_version);
    if (live) {
        survey.machine.set(attr::captured, capture_time());
    }
    find_online_cpus(survey);
    if (survey.online.empty()) {
        throw Error(ErrorCode::bad_syntax, where,
                    fmt::format("found no online CPU in sys/devices/system/cpu{}", live ? "; is /sys mounted?" : ""));
    }

    Problems problems(where.file);
    ProbeRunner runner(survey, builder, problems);
    std::vector<std::string> log = mapped(probes(), [&](const Probe& probe) { return runner.run(probe); });
    CaptureResult result{.topology = std::move(builder).build(problems), .log = std::move(log)};
    for (Diagnostic& problem : problems.all()) {
        problem.severity = Severity::warning;
        warnings.push_back(std::move(problem));
    }

    result.host_name = result.topology.machine().get(attr::host_name).value_or("");
    NameMask mask;
    if (options.anonymize) {
        result.topology = anonymize_with(result.topology, mask);
    }
    if (options.snapshot) {
        result.snapshot = snapshot.to_tar(
            [&](std::string_view path) { return options.anonymize ? mask.apply(path) : std::string(path); });
    }
    return result;
}

}  // namespace
}  // namespace sysfs

CaptureResult abi2::capture_in_detail(const CaptureOptions& options, Diagnostics& warnings) {
    const bool piped = options.root == "-";
    const std::string name = piped ? "standard input" : options.root.string();
    // Opening a missing root as a folder says best what is wrong.
    std::error_code missing;
    if (!piped && (name.empty() || std::filesystem::is_directory(options.root, missing) || missing)) {
        return sysfs::capture_folder(sysfs::open_disk_folder(name.empty() ? "/" : name), name, options, warnings);
    }
    sysfs::MemoryTree tree(name);
    const auto add = [&tree](TarMember&& member) { tree.add(std::move(member)); };
    try {
        if (piped) {
            read_tar(read_file(options.root, limits::archive_bytes), name, sysfs::archive_limits, add);
        } else {
            read_tar_file(options.root, sysfs::archive_limits, add);
        }
    } catch (const Error& error) {
        if (error.code() != ErrorCode::bad_syntax || tree.has_members()) {
            throw;
        }
        throw Error(error.code(), error.where(),
                    "not a tar archive, or one that is damaged; a topology file goes to `topofile convert`");
    }
    return sysfs::capture_folder(tree.root(), name, options, warnings);
}

Topology abi2::capture(const CaptureOptions& options, Diagnostics& warnings) {
    return capture_in_detail(options, warnings).topology;
}

Topology capture_archive(std::string_view bytes, const std::string& name, Diagnostics& warnings) {
    sysfs::MemoryTree tree(name);
    read_tar(bytes, name, sysfs::archive_limits, [&tree](TarMember&& member) { tree.add(std::move(member)); });
    return sysfs::capture_folder(tree.root(), name.empty() ? "archive" : name, {}, warnings).topology;
}

}  // namespace topofile
