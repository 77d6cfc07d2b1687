// Asks nvidia-smi what the driver's files do not tell. A snapshot keeps the answers, and its replay reads those.
#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "capture/anonymize.hpp"
#include "capture/probes/probes.hpp"
#include "capture/reports/nvidia.hpp"
#include "capture/reports/scanner.hpp"
#include "capture/source/fields.hpp"
#include "capture/source/program.hpp"
#include "model/sources.hpp"

namespace topofile::sysfs {
namespace {

constexpr std::string_view answers_folder = "topofile-commands";
constexpr std::string_view not_installed = "not installed";

/// nvidia-smi's exit codes, from its manual.
constexpr int no_permission = 4;
constexpr int no_device_found = 6;

struct Answer {
    std::string output;
    /// Empty if there was none.
    std::string trouble;
};

std::string trouble_of(const ProgramRun& run) {
    switch (run.end) {
        case ProgramRun::End::not_found:
            return std::string(not_installed);
        case ProgramRun::End::not_started:
            return "could not be started";
        case ProgramRun::End::killed:
            return "ended by a signal";
        case ProgramRun::End::timed_out:
            return std::string(timed_out);
        case ProgramRun::End::too_long:
            return "printed too much";
        default:
            return run.status == 0 || run.status == no_device_found ? ""
                   : run.status == no_permission                    ? "not permitted"
                                                                    : fmt::format("exit code {}", run.status);
    }
}

class NvidiaSmi {
public:
    NvidiaSmi(const Survey& survey, reports::Scanner& scanner)
        : survey_(survey),
          scanner_(scanner),
          deadline_(std::min(survey.deadline, std::chrono::steady_clock::now() +
                                                  std::chrono::seconds(std::min<std::uint64_t>(
                                                      survey.settings.number("nvidia_smi.timeout"), INT32_MAX)))) {}

    /// Reads the answer into the scanner, and returns it. After one timeout, nothing more is asked.
    Answer ask(const std::vector<std::string>& arguments) {
        const std::string command = fmt::format("nvidia-smi {}", fmt::join(arguments, " "));
        const std::string path = fmt::format("{}/nvidia-smi_{}", answers_folder, fmt::join(arguments, "_"));
        Answer answer = survey_.live ? run(arguments) : replay(path);
        if (Snapshot* const snapshot = survey_.reader.snapshot(); snapshot != nullptr && answer.trouble != not_saved) {
            snapshot->add_file(path, !snapshot->anonymous()     ? answer.output
                                     : arguments.back() == "-x" ? reports::anonymous_gpu_xml(answer.output)
                                                                : mask_.apply(answer.output));
            snapshot->add_file(path + ".trouble", answer.trouble);
        }
        scanner_.scan(answer.output, command, answer.trouble.empty() ? command : "");
        return answer;
    }

    static constexpr std::string_view not_saved = "not in the copy";

private:
    [[nodiscard]] Answer run(std::vector<std::string> arguments) const {
        if (std::chrono::steady_clock::now() >= deadline_) {
            return {.trouble = trouble_of({.end = ProgramRun::End::timed_out})};
        }
        const std::string& chosen = survey_.settings.text("nvidia_smi.program");
        arguments.insert(arguments.begin(), chosen.empty() ? "nvidia-smi" : chosen);
        ProgramRun run = run_program(std::move(arguments), deadline_);
        return {.output = run.end == ProgramRun::End::too_long ? "" : std::move(run.output),
                .trouble = trouble_of(run)};
    }

    [[nodiscard]] Answer replay(const std::string& path) const {
        const std::optional<std::string> output = survey_.root.read_bytes(path, leave_out);
        return {.output = output.value_or(""),
                .trouble = output ? survey_.root.read_text(path + ".trouble").value_or("") : std::string(not_saved)};
    }

    const Survey& survey_;
    reports::Scanner& scanner_;
    std::chrono::steady_clock::time_point deadline_;
    NameMask mask_;
};

std::vector<const PciFunction*> bound_gpus(const Survey& survey) {
    std::vector<const PciFunction*> gpus;
    for (const auto& [address, function] : survey.functions) {
        if (const std::string* const driver = function.object.find(attr::driver);
            driver != nullptr && *driver == "nvidia" && !reports::is_excluded(function.object)) {
            gpus.push_back(&function);
        }
    }
    return gpus;
}

void ask_for_links(NvidiaSmi& program, reports::Scanner& scanner) {
    const reports::NvidiaReports& found = scanner.found().nvidia;
    const auto ask = [&](const std::vector<std::string>& arguments) {
        if (program.ask(arguments).trouble == trouble_of({.end = ProgramRun::End::timed_out})) {
            scanner.warn({.file = "nvidia-smi"}, fmt::format("`{}` timed out", fmt::join(arguments, " ")));
        }
    };
    if (std::ranges::any_of(found.queried, [](const auto& entry) { return !entry.second.instances.empty(); })) {
        ask({"-L"});
    }
    ask({"nvlink", "-s"});
    if (std::ranges::any_of(found.numbered, [](const auto& entry) { return !entry.second.rates.empty(); })) {
        ask({"nvlink", "-R"});
    }
    if (found.queried.size() > 1) {
        ask({"topo", "-m"});
    }
}

}  // namespace

void probe_nvidia_smi(Survey& survey) {
    const std::vector<const PciFunction*> gpus = bound_gpus(survey);
    if (gpus.empty()) {
        return;
    }
    if (std::ranges::any_of(gpus, &PciFunction::keep_asleep)) {
        mark_unread(survey.machine, "nvidia_smi", "it would wake a suspended GPU");
        return;
    }
    reports::Scanner scanner(survey.reader.warnings());
    NvidiaSmi program(survey, scanner);
    const Answer answer = program.ask({"-q", "-x"});
    reports::NvidiaReports& found = scanner.found().nvidia;
    if (!answer.trouble.empty() && answer.trouble != not_installed && answer.trouble != NvidiaSmi::not_saved &&
        found.lost.empty()) {
        std::string_view said = answer.output.starts_with('<') ? "" : trim(answer.output);
        scanner.warn({.file = "nvidia-smi"}, answer.trouble + (said.empty() ? "" : ": " + in_quotes(take_line(said))));
    }
    if (found.empty() && !answer.trouble.empty()) {
        mark_unread(survey.machine, "nvidia_smi", found.failure.value_or(answer.trouble));
        return;
    }
    if (!found.queried.empty()) {
        ask_for_links(program, scanner);
    }
    for (const PciFunction* const gpu : gpus) {
        if (!found.queried.contains(gpu->address) && !found.lost.contains(gpu->address)) {
            mark_unread(gpu->object, "nvidia_smi",
                        answer.trouble.empty() ? "hidden from this process" : answer.trouble);
        }
    }
    // A cgroup that hides GPUs may also hide some MIG instances of the others.
    for (const auto& [address, gpu] : found.queried) {
        if (found.queried.size() < gpus.size() && !gpu.instances.empty() && survey.function(address) != nullptr) {
            mark_unread(survey.function(address)->object, "mig", "some may be hidden from this process");
        }
    }
    reports::add_nvidia(
        found, survey.builder,
        {.complete_to = reports::last_address, .has_tree = true, .takes_counters = survey.settings.on("counters")},
        survey.reader.warnings());
}

}  // namespace topofile::sysfs
