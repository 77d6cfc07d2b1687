#include "capture/reports/scanner.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "capture/reports/labels.hpp"
#include "model/sources.hpp"

namespace topofile::reports {
namespace {

struct SectionSort {
    bool (*starts)(std::string_view line);
    std::unique_ptr<Section> (*read)(Scanner& scanner);
};

/// A quoted file comes first, and is left only at the bug report's next rule.
constexpr std::size_t quoted_file = 0;
constexpr auto section_sorts = std::to_array<SectionSort>({
    {starts_quoted_file, read_quoted_file},
    {starts_lspci, read_lspci},
    {starts_dmidecode, read_dmidecode},
    {starts_lscpu, read_lscpu},
    {starts_cpu_table, read_cpu_table},
    {starts_numactl, read_numactl},
    {starts_gpu_query, read_gpu_query},
    {starts_gpu_xml, read_gpu_xml},
    {starts_gpu_list, read_gpu_list},
    {starts_gpu_matrix, read_gpu_matrix},
});

struct ThinOutput {
    std::string_view start;
    std::string_view what;
    std::string_view command;
    /// For a complaint of nvidia-smi's.
    std::string_view failure;
};

constexpr std::string_view full_lspci = "sudo lspci -nnDvvv";
constexpr std::string_view full_query = "nvidia-smi -q";
constexpr std::string_view bug_report = "sudo nvidia-bug-report.sh";
// clang-format off
constexpr auto thin_outputs = std::to_array<ThinOutput>({
    {"-[0", "the tree of `lspci -t`, which has no classes, links or slots", full_lspci},
    {"-+-[0", "the tree of `lspci -t`, which has no classes, links or slots", full_lspci},
    {"| NVIDIA-SMI ", "nvidia-smi's summary, which has no ids, links or serial numbers", full_query},
    {"index, ", "a table of `nvidia-smi --query-gpu`", full_query},
    {"name, ", "a table of `nvidia-smi --query-gpu`", full_query},
    {"==============NVSMI LOG", "a log of nvidia-smi's that lists no GPU", full_query},
    {"NVIDIA-SMI has failed", "nvidia-smi's complaint that it cannot reach the driver", bug_report, driver_out_of_reach},
    {"Failed to initialize NVML", "nvidia-smi's complaint that it cannot reach the driver", bug_report, driver_out_of_reach},
    {"No devices were found", "nvidia-smi's complaint that it sees no GPU", bug_report, no_gpu_listed},
    {"# dmidecode ", "dmidecode's output without the system, its processors or its memory", "sudo dmidecode"},
    {"physcpubind:", "the policy of `numactl --show`", "numactl -H"},
    {"numa_hit ", "the counters of numastat", "numactl -H"},
});
// clang-format on

/// The arguments, each after a blank, if the line runs one of the programs that are read here.
std::optional<std::string> arguments_of(std::string_view line) {
    constexpr std::size_t longest_command = 400;
    constexpr auto programs = std::to_array<std::string_view>({"lspci", "nvidia-smi", "dmidecode", "lscpu", "numactl"});
    const auto names = [line](std::string_view program) { return holds(line, program); };
    if (line.size() > longest_command || std::ranges::none_of(programs, names)) {
        return std::nullopt;
    }
    std::optional<std::string> arguments;
    bool may_be_program = true;
    for (const std::string_view word : words(line)) {
        if (arguments) {
            arguments->append(" ").append(word);
        } else if (may_be_program && std::ranges::count(programs, word.substr(word.find_last_of("/$#") + 1)) > 0) {
            arguments.emplace();
        }
        may_be_program = word == "sudo" || holds("$#%>", word.substr(word.size() - 1));
    }
    return arguments;
}

/// The forms are `GPU0000:68:00.0: ...`, `GPU 0000:68:00.0: ...` and `GPU0: 0000:68:00.0: ...`.
std::optional<PciAddress> lost_gpu(std::string_view line) {
    constexpr std::string_view complaint = "Unable to determine the device handle for ";
    if (!line.starts_with(complaint)) {
        return std::nullopt;
    }
    for (std::string_view word : words(line.substr(complaint.size(), 60))) {
        word.remove_prefix(to_lower(word).starts_with("gpu") ? 3 : 0);
        if (const auto address = PciAddress::parse(word.substr(0, word.find_last_not_of(':') + 1))) {
            return address;
        }
    }
    return std::nullopt;
}

}  // namespace

bool starts_a_report(std::string_view line) {
    return std::ranges::any_of(std::span(section_sorts).subspan(quoted_file + 1),
                               [line](const SectionSort& sort) { return sort.starts(line); });
}

void refuse_other_machine(const Location& where, std::string_view evidence) {
    throw Error(
        ErrorCode::bad_request, where,
        fmt::format("these are different machines: {}; `topofile diff` compares two, and `fleet` many", evidence));
}

void Scanner::scan(std::string_view text, const std::string& file, std::string_view command) {
    file_ = file;
    arguments_ = arguments_of(command).value_or("");
    in_bug_report_ = false;
    const std::set<std::string_view> labels = labels_in(text, file);
    for (Paste paste(text); std::optional<Line> line = paste.next();) {
        if (!labels.empty() && labels.contains(pair_of(line->text).name)) {
            line->text = pair_of(line->text).value;
        }
        if (!line->text.empty()) {
            take(*line);
        }
    }
    close(!command.empty());
}

void Scanner::take(const Line& line) {
    const std::string_view text = line.text;
    in_bug_report_ = in_bug_report_ || text.starts_with("Start of NVIDIA bug report");
    if (in_bug_report_ && text.starts_with("____________________")) {
        close(true);
        return;
    }
    if (section_ && sort_ == quoted_file) {
        section_->take(line);
        return;
    }
    if (in_bug_report_ && text.starts_with("uname: ")) {
        take_uname(pair_of(text).value, found_);
    }
    if (const auto address = lost_gpu(text); address && found_.nvidia.lost.emplace(*address, at(line)).second) {
        limit(line, found_.nvidia.lost.size(), limits::reported_gpus, "GPUs");
        warn(at(line), "nvidia-smi cannot reach the GPU at " + address->to_string());
    }
    for (const ThinOutput& thin : thin_outputs) {
        if (text.starts_with(thin.start)) {
            note_too_little(line, thin.what, thin.command);
            // A user who may not ask has found no fault.
            if (!thin.failure.empty() && !holds(text, "Permissions") && !holds(text, "blocked")) {
                found_.nvidia.failure = thin.failure;
            }
        }
    }
    for (std::size_t sort = in_bug_report_ ? 0 : 1; sort < section_sorts.size(); ++sort) {
        if (section_sorts.at(sort).starts(text)) {
            if (!section_ || sort != sort_) {
                close(false);
                section_ = section_sorts.at(sort).read(*this);
                sort_ = sort;
            }
            section_->take(line);
            return;
        }
    }
    if (std::optional<std::string> arguments = arguments_of(text)) {
        close(false);
        arguments_ = std::move(*arguments);
    } else if (section_) {
        section_->take(line);
    } else if (const std::string_view rest = pair_of(text).value; starts_lspci(rest)) {
        // As in "Output: 00:00.0 Host bridge: ...".
        take({.text = rest, .number = line.number, .open = line.open});
    }
}

void Scanner::close(bool whole) {
    if (const std::unique_ptr<Section> section = std::move(section_)) {
        section->finish(whole);
        arguments_.clear();
    }
}

Reports Scanner::finish() && {
    if (found_.empty() && found_.too_little) {
        throw Error(ErrorCode::bad_syntax, found_.too_little->where, found_.too_little->message);
    }
    return std::move(found_);
}

bool Scanner::asked(std::string_view argument) const {
    return holds(arguments_, fmt::format(" {}", argument)) || holds(arguments_, fmt::format("|{}", argument));
}

void Scanner::warn(Location where, std::string message) {
    if (warnings_.size() < limits::findings) {
        warnings_.push_back({.where = std::move(where), .message = std::move(message)});
    }
}

void Scanner::warn_garbled(const Line& line, std::string_view expected) {
    if (!line.open) {
        warn(at(line), fmt::format("expected {}, found {}", expected, in_quotes(line.text)));
    }
}

void Scanner::warn_repeated(const Location& where, std::string_view figure) {
    warn(where, fmt::format("an earlier report differs in {}, and the worse counts; `topofile diff` compares two files",
                            figure));
}

void Scanner::note_too_little(const Line& line, std::string_view what, std::string_view command) {
    if (!found_.too_little) {
        found_.too_little = {.where = at(line), .message = fmt::format("this is {}; run `{}` instead", what, command)};
    }
}

void Scanner::limit(const Line& line, std::size_t count, std::size_t most, std::string_view things) const {
    if (count > most) {
        throw Error(ErrorCode::limit, at(line), fmt::format("more than the limit of {} {}", most, things));
    }
}

}  // namespace topofile::reports
