// The kernel's error counters. None of these files clears when it is read, as amdgpu's `xgmi_error` would.
#include <algorithm>
#include <fmt/format.h>

#include "base/text.hpp"
#include "capture/probes/probes.hpp"
#include "capture/source/fields.hpp"
#include "model/devices.hpp"

namespace topofile::sysfs {
namespace {

using Count = std::optional<std::uint64_t>;

struct CounterFile {
    std::string_view file;
    Key<std::uint64_t> key;
    std::string_view line;
};

constexpr auto aer_files = std::to_array<CounterFile>({
    {"aer_dev_correctable", attr::aer_correctable, "TOTAL_ERR_COR"},
    {"aer_dev_nonfatal", attr::aer_nonfatal, "TOTAL_ERR_NONFATAL"},
    {"aer_dev_fatal", attr::aer_fatal, "TOTAL_ERR_FATAL"},
});

constexpr auto infiniband_files = std::to_array<CounterFile>({
    {"symbol_error", attr::symbol_errors},
    {"port_rcv_errors", attr::receive_errors},
    {"link_error_recovery", attr::link_recoveries},
    {"local_link_integrity_errors", attr::integrity_errors},
    {"link_downed", attr::link_downs},
});

void add_count(ObjectBuilder object, Key<std::uint64_t> key, Count count) {
    const std::uint64_t* const before = object.find(key);
    object.set(key, count && before != nullptr ? *before + std::min(*count, UINT64_MAX - *before) : count);
}

void read_boot(const Survey& survey) {
    survey.root.copy_text("proc/sys/kernel/random/boot_id", survey.machine, attr::boot_id);
    survey.machine.set(attr::uptime, survey.root.read_as("proc/uptime", "seconds", [](std::string_view text) {
        return parse_unsigned(text.substr(0, text.find_first_of(". ")));
    }));
    const std::string memory = survey.root.read_bytes("proc/meminfo").value_or("");
    const std::string_view poisoned = field(memory, "HardwareCorrupted").value_or("");
    if (const Count kibibytes = parse_unsigned(poisoned.substr(0, poisoned.find(' ')))) {
        survey.machine.set(attr::poisoned_memory, *kibibytes << 10);
    }
}

void read_aer(const PciFunction& function) {
    for (const CounterFile& counter : aer_files) {
        const Count count = function.dir.read_as(
            counter.file, counter.line, [&](std::string_view text) { return number_field(text, counter.line, ' '); });
        function.object.set(counter.key, count);
    }
}

/// Each line is a page, its size, and whether it is reserved, pending or has failed to be.
void read_bad_pages(const Dir& ras, ObjectBuilder gpu) {
    if (const auto pages = ras.read_bytes("gpu_vram_bad_pages")) {
        const auto flagged = [&](char flag) { return pages->find(fmt::format(": {}", flag)) != std::string::npos; };
        gpu.set(attr::retired_pages, static_cast<std::uint64_t>(std::ranges::count(*pages, '\n')));
        gpu.set(attr::memory_repair, flagged('F') ? "failed" : flagged('P') ? "page_pending" : "none");
    }
}

void read_amdgpu(const PciFunction& gpu) {
    const Dir ras = gpu.dir / "ras";
    for (const std::string& name : ras.names()) {
        const std::string counts = name.ends_with("_err_count") ? ras.read_text(name).value_or("") : "";
        add_count(gpu.object, attr::corrected_errors, number_field(counts, "ce"));
        add_count(gpu.object, attr::uncorrected_errors, number_field(counts, "ue"));
    }
    read_bad_pages(ras, gpu.object);
    gpu.object.set(attr::replays, gpu.dir.read_unsigned("pcie_replay_count"));
}

/// ghes_edac labels a module with SMBIOS's bank and slot, and a site's table mostly with the slot alone.
std::optional<ObjectBuilder> module_labelled(const Survey& survey, std::string_view label) {
    std::vector<ObjectBuilder> found;
    for (const ObjectBuilder module : survey.modules) {
        const std::string* const slot = module.find(attr::slot);
        const std::string* const bank = module.find(attr::bank);
        if (slot != nullptr && (label == *slot || (bank != nullptr && words(label) == words(*bank + ' ' + *slot)))) {
            found.push_back(module);
        }
    }
    return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

void read_module_errors(const Survey& survey, const Dir& dir) {
    const Count corrected = dir.read_unsigned("dimm_ce_count");
    const Count uncorrected = dir.read_unsigned("dimm_ue_count");
    if (!corrected && !uncorrected) {
        return;
    }
    const std::optional<std::string> label = dir.read_text("dimm_label");
    std::optional<ObjectBuilder> module = label ? module_labelled(survey, *label) : std::nullopt;
    if (!module) {
        module = survey.machine.add(Kind::edac);
        module->set(attr::name, fmt::format("{}/{}", dir.parent().name(), dir.name()));
        module->set(attr::slot, label);
    }
    add_count(*module, attr::corrected_errors, corrected);
    add_count(*module, attr::uncorrected_errors, uncorrected);
}

void read_edac(const Survey& survey) {
    const Dir controllers = survey.root / "sys/devices/system/edac/mc";
    for (const Dir::Numbered& entry : controllers.numbered("mc")) {
        const Dir controller = controllers / entry.name;
        // The kernel counts the errors that fit no module in these too.
        add_count(survey.machine, attr::corrected_errors, controller.read_unsigned("ce_count"));
        add_count(survey.machine, attr::uncorrected_errors, controller.read_unsigned("ue_count"));
        for (const std::string_view prefix : {"dimm", "rank"}) {
            for (const Dir::Numbered& module : controller.numbered(prefix)) {
                read_module_errors(survey, controller / module.name);
            }
        }
    }
}

/// Every CPU repeats its package's figure.
void read_throttling(const Survey& survey, ObjectBuilder package) {
    const CpuSet cpus = *package.find(attr::cpus);
    Count longest = survey.cpu_dir(cpus.first()).read_unsigned("thermal_throttle/package_throttle_total_time_ms");
    for (const CpuSet& core : survey.cores) {
        if (longest && cpus.contains(core.first())) {
            const Dir cpu = survey.cpu_dir(core.first());
            longest = std::max(longest, cpu.read_unsigned("thermal_throttle/core_throttle_total_time_ms"));
        }
    }
    package.set(attr::throttled_time, longest);
}

}  // namespace

void probe_counters(Survey& survey) {
    read_boot(survey);
    read_edac(survey);
    for (const ObjectBuilder package : survey.packages) {
        read_throttling(survey, package);
    }
    for (const auto& [address, function] : survey.functions) {
        read_aer(function);
        const std::uint64_t* const vendor = function.object.find(attr::pci_vendor);
        if (vendor != nullptr && *vendor == amd_vendor && !function.keep_asleep) {
            read_amdgpu(function);
        }
    }
    for (const auto& [dir, port] : survey.ports) {
        for (const CounterFile& counter : infiniband_files) {
            // Some drivers write `N/A (no PMA)`.
            port.set(counter.key, parse_unsigned((dir / "counters").read_text(counter.file).value_or("")));
        }
    }
}

}  // namespace topofile::sysfs
