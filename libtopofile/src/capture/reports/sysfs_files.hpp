#pragma once
#include <string>
#include <string_view>

#include "capture/reports/reports.hpp"
#include "capture/source/memory_tree.hpp"
#include "capture/survey.hpp"
#include "model/sources.hpp"

/// Each subject has two steps. The first writes the files that the machine's sysfs had, as far as the reports tell, so
/// that the probes read reports as they read machines. The second adds what no such file can hold.
namespace topofile::reports {

/// Records on the machine what the reports did not show, once for each topic.
class Gaps {
public:
    explicit Gaps(Builder& builder);
    void add(std::string_view topic, std::string_view reason = not_in_report);

private:
    ObjectBuilder machine_;
    std::set<std::string, std::less<>> topics_;
};

inline void write_text(sysfs::MemoryTree& tree, std::string path, std::string content) {
    tree.add({.path = std::move(path), .content = std::move(content)});
}

void write_pci_files(const PciListing& listing, sysfs::MemoryTree& tree);
void complete_pci(const PciListing& listing, const sysfs::Survey& survey, Gaps& gaps);
/// False where the bridges that lead to the functions, or their bus numbers, are not listed.
[[nodiscard]] bool shows_tree(const PciListing& listing);

void write_dmi_files(const DmiTable& table, sysfs::MemoryTree& tree);
void complete_dmi(const DmiTable& table, const sysfs::Survey& survey, Gaps& gaps);

/// The CPUs that are known to be online, which need not be all.
[[nodiscard]] CpuSet known_cpus(const Processors& processors);
void write_cpu_files(const Processors& processors, sysfs::MemoryTree& tree);
void write_node_files(const Processors& processors, sysfs::MemoryTree& tree);
/// Adds the packages, and the cores if they are shown. Throws Error if dmidecode has another processor.
void complete_cpus(const Processors& processors, const DmiTable& table, const sysfs::Survey& survey, Gaps& gaps);

}  // namespace topofile::reports
