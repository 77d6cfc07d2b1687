#include "capture/reports/reported_machine.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "base/text.hpp"
#include "capture/reports/paste.hpp"
#include "capture/reports/sysfs_files.hpp"
#include "capture/source/fields.hpp"

namespace topofile::reports {
namespace {

/// No report shows these, but a sosreport may have copied the folder that tells of them.
struct CopiedTopic {
    std::string_view topic;
    std::string_view folder;
};

constexpr auto copied_topics = std::to_array<CopiedTopic>({
    {"cpu_kind", "sys/devices/system/cpu/cpu0/topology"},
    {"cache", "sys/devices/system/cpu/cpu0/cache"},
    {"hmat", "sys/devices/system/node/node0/power"},
    {"net", "sys/class/net"},
    {"rdma", "sys/class/infiniband"},
    {"block", "sys/class/nvme"},
    {"drm", "sys/class/drm"},
    {"kfd", "sys/devices/virtual/kfd"},
    {"accel", "sys/class/accel"},
    {"cxl", "sys/bus/cxl"},
    {"dax", "sys/bus/dax"},
});

}  // namespace

Gaps::Gaps(Builder& builder) : machine_(builder.machine()) {
    for (std::uint32_t index = 1; index < builder.size(); ++index) {
        if (const ObjectBuilder object = builder.object(index);
            object.kind() == Kind::unread && object.parent() == machine_) {
            topics_.insert(*object.find(attr::topic));
        }
    }
}

void Gaps::add(std::string_view topic, std::string_view reason) {
    if (topics_.emplace(topic).second) {
        sysfs::mark_unread(machine_, topic, reason);
    }
}

ReportedMachine::ReportedMachine(Reports reports, const sysfs::Dir& copy, const std::string& name)
    : reports_(std::move(reports)),
      tree_(name),
      has_cpu_copy_(copy / "sys/devices/system/cpu/cpu0/topology"),
      has_node_copy_(!(copy / "sys/devices/system/node").numbered("node").empty()),
      has_dmi_copy_(copy.open_sparse("sys/firmware/dmi/tables/DMI").has_value()) {
    const sysfs::Dir functions = copy / "sys/bus/pci/devices";
    if (const std::vector<std::string> names = functions.names();
        !names.empty() && (functions / names.front()).read_text("class")) {
        has_pci_copy_ = true;
        reports_.pci = {};
    }
    take_quoted_files();
    take_nodes_of_functions();
    write_pci_files(reports_.pci, tree_);
    write_dmi_files(reports_.dmi, tree_);
    if (!has_cpu_copy_) {
        write_cpu_files(reports_.processors, tree_);
    }
    if (!has_node_copy_) {
        write_node_files(reports_.processors, tree_);
    }
}

void ReportedMachine::take_quoted_files() {
    const auto quoted = [this](const std::string& path) { return value_at(reports_.files, path).value_or(""); };
    Processors& processors = reports_.processors;
    if (const auto ids = CpuSet::parse(quoted("sys/devices/system/node/online"));
        ids && !ids->empty() && processors.nodes.empty()) {
        for (const std::uint32_t id : *ids) {
            processors.nodes[id];
        }
        processors.node_count = ids->size();
        if (const std::string meminfo = quoted("proc/meminfo"); ids->size() == 1) {
            const auto kibibytes = number_within(sysfs::field(meminfo, "MemTotal").value_or(""), "", "kB");
            processors.nodes[ids->first()] = {.cpus = processors.online,
                                              .memory = kibibytes ? std::optional(*kibibytes << 10) : std::nullopt};
        }
    }
    for (auto& [address, function] : reports_.pci.functions) {
        const std::string folder = fmt::format("sys/bus/pci/devices/{}/", address.to_string());
        const auto node = processors.nodes.find(
            static_cast<std::uint32_t>(parse_unsigned(trim(quoted(folder + "numa_node"))).value_or(UINT32_MAX)));
        if (node != processors.nodes.end()) {
            function.facts.emplace(PciFact::numa_node, node->first);
            const auto cpus = CpuSet::parse(quoted(folder + "local_cpulist"));
            node->second.cpus = node->second.cpus || !cpus || cpus->empty() ? node->second.cpus : cpus;
        }
    }
    for (const auto& [path, content] : reports_.files) {
        if (path.starts_with("proc/")) {
            write_text(tree_, path, content);
        }
    }
    const std::string version = quoted("proc/driver/nvidia/version");
    for (const std::string_view word : words(std::string_view(version).substr(0, version.find('\n')))) {
        if (holds(word, ".") && word.find_first_not_of("0123456789.") == word.npos && !reports_.nvidia.driver_version) {
            reports_.nvidia.driver_version = word;
        }
    }
}

/// lspci names nodes that no other report need show.
void ReportedMachine::take_nodes_of_functions() {
    Processors& processors = reports_.processors;
    const bool lists_all = processors.lists_all_nodes();
    for (const auto& [address, function] : reports_.pci.functions) {
        const auto node = value_at(function.facts, PciFact::numa_node);
        if (node && processors.nodes.try_emplace(static_cast<std::uint32_t>(*node)).second && lists_all) {
            refuse_other_machine(function.where, fmt::format("{} is on NUMA node {}, which another report lacks",
                                                             address.to_string(), *node));
        }
    }
}

bool ReportedMachine::has_nothing_for(std::string_view probe) const {
    if (probe == "cpu") {
        return !has_cpu_copy_ && known_cpus(reports_.processors).empty();
    }
    if (probe == "cpu_kind" || probe == "cache") {
        return !has_cpu_copy_;
    }
    return (probe == "numa" || probe == "hmat" || probe == "memory_tier") && !has_node_copy_ &&
           reports_.processors.nodes.empty();
}

Ground ReportedMachine::ground() const {
    return {.complete_to = has_pci_copy_ || reports_.pci.ended ? last_address : reports_.pci.complete_to,
            .has_tree = has_pci_copy_ || shows_tree(reports_.pci),
            .takes_affinity = true};
}

void ReportedMachine::complete(const sysfs::Survey& survey) const {
    Gaps gaps(survey.builder);
    set_if_unknown(survey.machine, attr::architecture, value_at(reports_.processors.values, CpuField::architecture));
    if (survey.machine.find(attr::kernel_release) == nullptr) {
        gaps.add("system");
    }
    if (!has_cpu_copy_) {
        complete_cpus(reports_.processors, reports_.dmi, survey, gaps);
    }
    if (!has_node_copy_ && !reports_.processors.lists_all_nodes()) {
        gaps.add("numa");
    }
    if (!has_dmi_copy_) {
        complete_dmi(reports_.dmi, survey, gaps);
    }
    if (!reports_.pci.functions.empty()) {
        complete_pci(reports_.pci, survey, gaps);
    } else if (!has_pci_copy_) {
        const NvidiaReports& nvidia = reports_.nvidia;
        gaps.add(nvidia.empty() ? "pci" : nvidia.complete() ? "pci_others" : "pci_rest");
        if (!nvidia.empty()) {
            gaps.add("pci_tree");
            gaps.add("pci_config");
        }
    }
    if (reports_.nvidia.empty() && reports_.nvidia.failure) {
        gaps.add("nvidia_smi", *reports_.nvidia.failure);
    }
    for (const auto& [address, function] : survey.functions) {
        if (const std::string* const driver = function.object.find(attr::driver);
            driver != nullptr && *driver == "nvidia") {
            set_if_unknown(function.object, attr::driver_version, reports_.nvidia.driver_version);
        }
    }
    for (const CopiedTopic& copied : copied_topics) {
        if (!(survey.root / copied.folder)) {
            gaps.add(copied.topic);
        }
    }
}

}  // namespace topofile::reports
