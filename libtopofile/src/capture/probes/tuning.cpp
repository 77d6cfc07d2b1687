// The kernel's settings that bear on how the hardware performs.
#include <algorithm>
#include <fmt/format.h>
#include <set>

#include "base/text.hpp"
#include "capture/probes/probes.hpp"
#include "capture/source/snapshot.hpp"

namespace topofile::sysfs {
namespace {

// clang-format off
/// The others differ between nodes, and can hold addresses and secrets.
constexpr auto wanted_parameters = std::to_array<std::string_view>({
    "acpi_enforce_resources", "amd_iommu", "amd_pstate", "cpufreq.default_governor", "default_hugepagesz", "hugepages",
    "hugepagesz", "idle", "init_on_alloc", "intel_idle.max_cstate", "intel_iommu", "intel_pstate", "iommu",
    "iommu.passthrough", "iommu.strict", "irqaffinity", "isolcpus", "maxcpus", "mem", "memhp_default_state",
    "mitigations", "nohz_full", "nosmt", "nr_cpus", "numa", "numa_balancing", "pci", "pcie_aspm", "pcie_aspm.policy",
    "pcie_port_pm", "pcie_ports", "processor.max_cstate", "rcu_nocbs", "transparent_hugepage"});
// clang-format on

/// The words of a command line, in which quotes hold blanks, up to those that are for init.
std::vector<std::string> kernel_words(std::string_view line) {
    std::vector<std::string> found(1);
    bool quoted = false;
    for (const char letter : line) {
        if (letter == '"') {
            quoted = !quoted;
        } else if (quoted || !trim({&letter, 1}).empty()) {
            found.back() += letter;
        } else {
            found.emplace_back();
        }
    }
    found.erase(std::ranges::find(found, "--"), found.end());
    return found;
}

std::string chosen_parameters(std::string_view line) {
    // The last of one name counts, and the three for huge pages mean something only in their order.
    const auto place_of = [](std::string_view word) {
        const std::string_view name = word.substr(0, word.find('='));
        return name.find("hugepages") != name.npos ? std::string_view("hugepages") : name;
    };
    std::vector<std::string> chosen;
    for (std::string& word : kernel_words(line)) {
        const auto name_end = std::ranges::find(word, '=');
        std::replace(word.begin(), name_end, '-', '_');
        if (std::ranges::count(wanted_parameters, std::string_view(word.begin(), name_end)) > 0) {
            chosen.push_back(std::move(word));
        }
    }
    std::ranges::stable_sort(chosen, {}, place_of);
    chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
    return fmt::to_string(fmt::join(chosen, " "));
}

void read_command_line(const Survey& survey) {
    if (const auto line = survey.root.read_bytes("proc/cmdline")) {
        const std::string chosen = chosen_parameters(*line);
        survey.machine.set(attr::kernel_parameters, chosen);
        if (Snapshot* const snapshot = survey.reader.snapshot()) {
            snapshot->add_file("proc/cmdline", chosen + '\n');
        }
    }
}

void read_frequency_settings(const Survey& survey) {
    std::set<std::string> governors;
    for (const CpuSet& core : survey.cores) {
        auto governor = survey.cpu_dir(core.first()).read_text("cpufreq/scaling_governor");
        if (!governor) {
            break;
        }
        governors.insert(std::move(*governor));
    }
    if (!governors.empty()) {
        survey.machine.set(attr::governor, fmt::to_string(fmt::join(governors, ", ")));
        survey.cpu_dir(survey.cores.front().first())
            .copy_text("cpufreq/energy_performance_preference", survey.machine, attr::energy_preference);
    }
    const Dir cpus = survey.root / "sys/devices/system/cpu";
    if (const auto no_turbo = cpus.read_unsigned("intel_pstate/no_turbo")) {
        survey.machine.set(attr::boost, no_turbo == 0U);
    } else if (const auto boost = cpus.read_unsigned("cpufreq/boost")) {
        survey.machine.set(attr::boost, boost != 0U);
    }
}

/// `always [madvise] never`
std::optional<std::string> parse_choice(std::string_view text) {
    const std::size_t open = text.find('[');
    const std::size_t close = text.find(']', open);
    return close != text.npos ? std::optional<std::string>(text.substr(open + 1, close - open - 1)) : std::nullopt;
}

void read_huge_pages(const Survey& survey, const NumaNode& node) {
    const std::vector<std::uint64_t>* const sizes = node.object.find(attr::page_sizes);
    std::optional<std::uint64_t> bytes;
    for (const std::uint64_t size : sizes != nullptr ? *sizes : std::vector<std::uint64_t>()) {
        const Dir pool =
            (node.dir ? node.dir : survey.root / "sys/kernel/mm") / fmt::format("hugepages/hugepages-{}kB", size >> 10);
        if (const auto pages = pool.read_unsigned("nr_hugepages", UINT32_MAX)) {
            // Surplus pages come and go with the jobs.
            const std::uint64_t surplus = pages > 0U ? pool.read_unsigned("surplus_hugepages").value_or(0) : 0;
            bytes = bytes.value_or(0) + (*pages - std::min(*pages, surplus)) * size;
        }
    }
    node.object.set(attr::huge_page_memory, bytes);
}

}  // namespace

void probe_tuning(Survey& survey) {
    read_command_line(survey);
    read_frequency_settings(survey);
    survey.machine.set(attr::transparent_huge_pages, survey.root.read_as("sys/kernel/mm/transparent_hugepage/enabled",
                                                                         "a choice in brackets", parse_choice));
    survey.machine.set(attr::numa_balancing, survey.root.read_unsigned("proc/sys/kernel/numa_balancing"));
    for (const auto& [id, node] : survey.nodes) {
        read_huge_pages(survey, node);
    }
}

}  // namespace topofile::sysfs
