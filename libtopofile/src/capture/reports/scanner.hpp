#pragma once
#include <memory>
#include <string>
#include <string_view>

#include "capture/reports/paste.hpp"
#include "capture/reports/reports.hpp"

namespace topofile::reports {

/// The reader of one program's output. It gets every line up to the next output, prose too, and takes what it knows.
class Section {
public:
    Section() = default;
    Section(const Section&) = delete;
    Section& operator=(const Section&) = delete;
    virtual ~Section() = default;

    virtual void take(const Line& line) = 0;
    /// `whole` if a program put the output where it is, so that its end is there.
    virtual void finish(bool whole) = 0;
};

/// Finds the reports in texts, in one pass, and joins them.
class Scanner {
public:
    explicit Scanner(Diagnostics& warnings) : warnings_(warnings) {}

    /// `command` is the one whose whole output this is, where that is known.
    /// Throws Error past a limit, and for reports of different machines.
    void scan(std::string_view text, const std::string& file, std::string_view command = {});
    /// Throws Error if all that was found holds too little.
    [[nodiscard]] Reports finish() &&;

    // For the sections.
    [[nodiscard]] Reports& found() { return found_; }
    [[nodiscard]] Location at(const Line& line) const { return {.file = file_, .line = line.number, .column = 1}; }
    /// True if the command before this output has an argument that starts so.
    [[nodiscard]] bool asked(std::string_view argument) const;
    /// Says nothing of a line that was only cut off.
    void warn_garbled(const Line& line, std::string_view expected);
    void warn(Location where, std::string message);
    /// For a report that repeats an earlier one with another figure, as in a "before and after".
    void warn_repeated(const Location& where, std::string_view figure);
    void note_too_little(const Line& line, std::string_view what, std::string_view command);
    void limit(const Line& line, std::size_t count, std::size_t most, std::string_view things) const;

private:
    void take(const Line& line);
    void close(bool whole);

    Diagnostics& warnings_;
    Reports found_;
    std::string file_;
    std::string arguments_;
    std::unique_ptr<Section> section_;
    std::size_t sort_ = 0;
    bool in_bug_report_ = false;
};

[[nodiscard]] bool starts_a_report(std::string_view line);
// Each sort of section: whether a line starts one, and its reader, which gets that line first.
[[nodiscard]] bool starts_lspci(std::string_view line);
[[nodiscard]] std::unique_ptr<Section> read_lspci(Scanner& scanner);
[[nodiscard]] bool starts_dmidecode(std::string_view line);
[[nodiscard]] std::unique_ptr<Section> read_dmidecode(Scanner& scanner);
[[nodiscard]] bool starts_lscpu(std::string_view line);
[[nodiscard]] std::unique_ptr<Section> read_lscpu(Scanner& scanner);
[[nodiscard]] bool starts_cpu_table(std::string_view line);
[[nodiscard]] std::unique_ptr<Section> read_cpu_table(Scanner& scanner);
[[nodiscard]] bool starts_numactl(std::string_view line);
[[nodiscard]] std::unique_ptr<Section> read_numactl(Scanner& scanner);
[[nodiscard]] bool starts_gpu_query(std::string_view line);
[[nodiscard]] std::unique_ptr<Section> read_gpu_query(Scanner& scanner);
[[nodiscard]] bool starts_gpu_xml(std::string_view line);
[[nodiscard]] std::unique_ptr<Section> read_gpu_xml(Scanner& scanner);
[[nodiscard]] bool starts_gpu_list(std::string_view line);
[[nodiscard]] std::unique_ptr<Section> read_gpu_list(Scanner& scanner);
[[nodiscard]] bool starts_gpu_matrix(std::string_view line);
[[nodiscard]] std::unique_ptr<Section> read_gpu_matrix(Scanner& scanner);
[[nodiscard]] bool starts_quoted_file(std::string_view line);
[[nodiscard]] std::unique_ptr<Section> read_quoted_file(Scanner& scanner);
[[nodiscard]] std::unique_ptr<Section> read_cpuinfo(Scanner& scanner);

/// Takes the line in which a bug report gives the output of `uname -a`.
void take_uname(std::string_view output, Reports& found);
/// Adds a value of nvidia-smi's, unless it stands for "unknown". Throws Error if it shows another GPU than `values`.
void add_gpu_value(GpuValues& values, GpuField field, std::string_view value, const Location& where);
/// The output of `nvidia-smi -q -x`, with only what is read of it and identifies nothing.
[[nodiscard]] std::string anonymous_gpu_xml(std::string_view xml);

}  // namespace topofile::reports
