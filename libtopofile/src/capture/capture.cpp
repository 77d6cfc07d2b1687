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
#include "capture/inputs.hpp"
#include "capture/probe_runner.hpp"
#include "capture/probes/probes.hpp"
#include "capture/reports/reported_machine.hpp"
#include "capture/reports/scanner.hpp"
#include "capture/root.hpp"
#include "capture/source/memory_tree.hpp"
#include "capture/source/watch.hpp"
#include "model/sources.hpp"

namespace topofile {
namespace sysfs {
namespace {

constexpr TarLimits archive_limits{
    .member_bytes = limits::archive_bytes, .total_bytes = limits::archive_bytes, .members = limits::archive_members};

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

/// One capture, as it was asked for.
struct Job {
    /// The input as the user gave it, and empty for this machine.
    std::string name;
    const CaptureOptions& options;
    Diagnostics& warnings;
    /// The topology that the reports are added to.
    const Topology* onto = nullptr;
    bool live = name.empty();
    /// Null unless there is a timeout.
    Attempt* attempt = nullptr;

    [[nodiscard]] Location where() const { return {.file = name.empty() ? "live" : name}; }
};

CaptureResult run_probes(Reader& reader, const Settings& settings, const SnapshotNotes& replayed,
                         const reports::ReportedMachine* reported, const Job& job) {
    Builder builder;
    Survey survey{.reader = reader,
                  .root = Dir(reader),
                  .settings = settings,
                  .live = job.live,
                  .builder = builder,
                  .machine = builder.machine(),
                  .deadline = job.attempt != nullptr ? job.attempt->deadline() : Deadline::max()};
    const std::uint64_t version =
        declare_source(survey.machine, reported != nullptr ? "report" : "sysfs", replayed.reader_version);
    if (Snapshot* const snapshot = reader.snapshot()) {
        snapshot->notes().reader_version = version;
    }
    if (job.live) {
        survey.machine.set(attr::captured, capture_time());
    }
    if (reported == nullptr || !reported->has_nothing_for("cpu")) {
        find_online_cpus(survey);
        if (survey.online.empty()) {
            throw Error(
                ErrorCode::bad_syntax, job.where(),
                fmt::format("found no online CPU in sys/devices/system/cpu{}", job.live ? "; is /sys mounted?" : ""));
        }
    }

    Problems problems(job.where().file);
    ProbeRunner runner(survey, reported, job.attempt, problems);
    std::vector<std::string> log;
    for (const Probe& probe : probes()) {
        log.push_back(runner.run(probe));
        if (job.attempt != nullptr) {
            job.attempt->tell(log.back());
        } else if (job.options.progress) {
            job.options.progress(log.back());
        }
    }
    runner.mark_unanswered(replayed);
    if (reported != nullptr) {
        reported->complete(survey);
    }
    if (reported != nullptr && job.onto == nullptr) {
        add_nvidia(reported->nvidia(), builder, reported->ground(), job.warnings);
    }
    CaptureResult result{.topology = std::move(builder).build(problems), .log = std::move(log)};
    for (Diagnostic& problem : problems.all()) {
        problem.severity = Severity::warning;
        job.warnings.push_back(std::move(problem));
    }
    if (job.onto != nullptr) {
        result.topology = merged(*job.onto, result.topology, reported->nvidia(), job.where(), job.warnings);
    }
    return result;
}

/// `found` holds the reports of an input that has no `root.folder`.
CaptureResult capture_root(Root root, reports::Reports found, const Job& job) {
    const CaptureOptions& options = job.options;
    Snapshot snapshot(options.anonymize);
    std::optional<reports::ReportedMachine> reported;
    if (!root.folder) {
        root.folder = reported.emplace(std::move(found), Dir(), job.name).files();
    } else if (!job.live && is_sosreport(*root.folder) && Settings(options.settings).on("system.reports")) {
        Reader copy(*root.folder, root.label, job.warnings);
        copy.record_into(options.snapshot ? &snapshot : nullptr);
        reported.emplace(reports::read_sosreport(Dir(copy), root.label, job.warnings), Dir(copy), job.name);
        root.folder = layered(std::move(root.folder), reported->files());
    } else if (job.onto != nullptr) {
        refuse_as_no_report(job.name);
    }

    Reader reader(*root.folder, root.label, job.warnings);
    SnapshotNotes replayed = SnapshotNotes::parse(
        job.live ? std::string() : Dir(reader).read_bytes(SnapshotNotes::file_name).value_or(std::string()));
    reader.replay_denials(std::move(replayed.denied));
    Settings::Values given = options.settings;
    given.merge(Settings::from_replay(replayed.settings));
    // A report's counters stay as they are, whenever it is read.
    if (reported) {
        given.emplace("counters", "on");
    }
    const Settings settings(given);
    if (options.snapshot) {
        snapshot.notes().settings = settings.for_replay();
        reader.record_into(&snapshot);
    }

    CaptureResult result = run_probes(reader, settings, replayed, reported ? &*reported : nullptr, job);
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

/// `open` gives the input's top folder, each time that it is called.
template <class Open>
CaptureResult capture_folder(Open open, const Job& job) {
    if (Root root = only_root(open(), job.name, job.where()); root.folder) {
        return capture_root(std::move(root), {}, job);
    }
    const std::unique_ptr<Folder> top = open();
    Reader reader(*top, job.name, job.warnings);
    reports::Reports found = reports::read_folder(Dir(reader), job.name, job.warnings);
    if (found.empty()) {
        throw Error(ErrorCode::bad_syntax, job.where(),
                    "not a copy of sysfs: found no folder called sys in it, and no report");
    }
    if (job.options.snapshot) {
        throw Error(ErrorCode::bad_request, job.where(),
                    "reports have no sysfs to make a snapshot of; keep them as they are");
    }
    return capture_root({.label = job.name}, std::move(found), job);
}

CaptureResult capture_disk(const std::string& folder, const Job& job) {
    if (job.options.timeout == 0) {
        return capture_folder([&] { return open_disk_folder(folder); }, job);
    }
    using Finished = std::pair<CaptureResult, Diagnostics>;
    const auto attempt_it = [options = job.options, name = job.name, live = job.live](Attempt& attempt) {
        Diagnostics warnings;
        const Job own{.name = name, .options = options, .warnings = warnings, .live = live, .attempt = &attempt};
        CaptureResult result = capture_folder([&] { return attempt.open_root(); }, own);
        return std::any(Finished(std::move(result), std::move(warnings)));
    };
    auto [result, warnings] = std::any_cast<Finished>(run_watched(
        folder, [folder] { return open_disk_folder(folder); }, job.options.timeout, attempt_it, job.options.progress));
    job.warnings.insert(job.warnings.end(), warnings.begin(), warnings.end());
    return std::move(result);
}

CaptureResult capture_with(const CaptureOptions& options, Diagnostics& warnings, const Topology* onto) {
    if (!(options.timeout >= 0)) {
        throw Error(ErrorCode::bad_request,
                    fmt::format("timeout: expected 0 seconds or more, found {}", options.timeout));
    }
    const bool piped = options.root == "-";
    const Job job{.name = piped ? "standard input" : options.root.string(),
                  .options = options,
                  .warnings = warnings,
                  .onto = onto};
    // Opening a missing root as a folder says best what is wrong.
    std::error_code missing;
    if (!piped && (job.live || std::filesystem::is_directory(options.root, missing) || missing)) {
        return capture_disk(job.live ? "/" : job.name, job);
    }
    MemoryTree tree(job.name);
    const auto add = [&tree](TarMember&& member) { tree.add(std::move(member)); };
    try {
        if (piped) {
            read_tar(read_file(options.root, limits::archive_bytes), job.name, archive_limits, add);
        } else {
            read_tar_file(options.root, archive_limits, add);
        }
    } catch (const Error& error) {
        if (error.code() != ErrorCode::bad_syntax || tree.has_members()) {
            throw;
        }
        throw Error(error.code(), error.where(),
                    "not a tar archive, or one that is damaged; a topology file goes to `topofile convert`");
    }
    return capture_folder([&] { return tree.root(); }, job);
}

}  // namespace
}  // namespace sysfs

CaptureResult abi2::capture_in_detail(const CaptureOptions& options, Diagnostics& warnings) {
    return sysfs::capture_with(options, warnings, nullptr);
}

Topology abi2::capture(const CaptureOptions& options, Diagnostics& warnings) {
    return capture_in_detail(options, warnings).topology;
}

CaptureResult capture_as_live(const CaptureOptions& options, Diagnostics& warnings) {
    return sysfs::capture_disk(options.root,
                               {.name = options.root.string(), .options = options, .warnings = warnings, .live = true});
}

Topology capture_path(const std::filesystem::path& root, Diagnostics& warnings, const Topology* onto) {
    return sysfs::capture_with({.root = root}, warnings, onto).topology;
}

Topology capture_archive(std::string_view bytes, const std::string& name, Diagnostics& warnings, const Topology* onto,
                         const CaptureOptions& options) {
    sysfs::MemoryTree tree(name);
    read_tar(bytes, name, sysfs::archive_limits, [&tree](TarMember&& member) { tree.add(std::move(member)); });
    const sysfs::Job job{
        .name = name.empty() ? "archive" : name, .options = options, .warnings = warnings, .onto = onto};
    return sysfs::capture_folder([&] { return tree.root(); }, job).topology;
}

std::optional<Topology> capture_text(std::string_view text, const std::string& name, Diagnostics& warnings,
                                     const Topology* onto) {
    reports::Scanner scanner(warnings);
    scanner.scan(text, name);
    reports::Reports found = std::move(scanner).finish();
    if (found.empty()) {
        return std::nullopt;
    }
    const CaptureOptions options;
    const sysfs::Job job{.name = name, .options = options, .warnings = warnings, .onto = onto, .live = false};
    return sysfs::capture_root({.label = name}, std::move(found), job).topology;
}

bool holds_reports(std::string_view text, const std::string& name) {
    Diagnostics ignored;
    reports::Scanner scanner(ignored);
    scanner.scan(text, name);
    return !std::move(scanner).finish().empty();
}

void refuse_as_no_report(const std::string& name) {
    throw Error(ErrorCode::bad_syntax, {.file = name},
                "found no output of lspci, nvidia-smi, dmidecode, lscpu or numactl in it");
}

}  // namespace topofile
