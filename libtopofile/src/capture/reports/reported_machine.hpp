#pragma once
#include <memory>
#include <string>
#include <string_view>

#include "capture/reports/nvidia.hpp"
#include "capture/reports/reports.hpp"
#include "capture/source/memory_tree.hpp"
#include "capture/survey.hpp"

namespace topofile::reports {

/// Lets the probes read reports, by themselves or over the part of sysfs that a sosreport has copied.
class ReportedMachine {
public:
    /// `copy` may be a missing folder. Throws Error for reports that contradict each other.
    ReportedMachine(Reports reports, const sysfs::Dir& copy, const std::string& name);

    /// The files that the copy lacks. Valid while this lives.
    [[nodiscard]] std::unique_ptr<sysfs::Folder> files() const { return tree_.root(); }
    /// True for a probe that would make something up.
    [[nodiscard]] bool has_nothing_for(std::string_view probe) const;
    /// After the probes: adds what sysfs has no files for, and records what the reports do not show.
    void complete(const sysfs::Survey& survey) const;

    [[nodiscard]] const NvidiaReports& nvidia() const { return reports_.nvidia; }
    [[nodiscard]] Ground ground() const;

private:
    void take_quoted_files();
    void take_nodes_of_functions();

    Reports reports_;
    sysfs::MemoryTree tree_;
    bool has_cpu_copy_;
    bool has_node_copy_;
    bool has_pci_copy_ = false;
    bool has_dmi_copy_;
};

/// The reports in the files of a sosreport's `sos_commands`.
[[nodiscard]] Reports read_sosreport(const sysfs::Dir& root, const std::string& label, Diagnostics& warnings);
/// The reports in any of the files of a folder, and of the folders in it. Throws Error past the limits.
[[nodiscard]] Reports read_folder(const sysfs::Dir& root, const std::string& label, Diagnostics& warnings);

/// `base`, with what `added` and nvidia-smi's reports know beyond it. Throws Error if they are of another machine.
[[nodiscard]] Topology merged(const Topology& base, const Topology& added, const NvidiaReports& nvidia,
                              const Location& where, Diagnostics& warnings);

}  // namespace topofile::reports
