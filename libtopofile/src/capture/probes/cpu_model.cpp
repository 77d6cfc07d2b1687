#include "capture/probes/cpu_model.hpp"

#include <array>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <set>

#include "base/lists.hpp"
#include "capture/source/fields.hpp"

namespace topofile::sysfs {
namespace {

struct ArmName {
    std::uint32_t code = 0;
    std::string_view name;
};

// clang-format off
constexpr std::array<ArmName, 11> arm_implementers{{
    {0x41, "ARM"}, {0x42, "Broadcom"}, {0x43, "Cavium"}, {0x46, "Fujitsu"}, {0x48, "HiSilicon"}, {0x4e, "NVIDIA"},
    {0x50, "APM"}, {0x51, "Qualcomm"}, {0x61, "Apple"}, {0x6d, "Microsoft"}, {0xc0, "Ampere"},
}};
/// The code is the implementer, followed by three digits for the part.
constexpr std::array<ArmName, 33> arm_cores{{
    {0x41c09, "Cortex-A9"}, {0x41d03, "Cortex-A53"}, {0x41d05, "Cortex-A55"}, {0x41d07, "Cortex-A57"},
    {0x41d08, "Cortex-A72"}, {0x41d09, "Cortex-A73"}, {0x41d0a, "Cortex-A75"}, {0x41d0b, "Cortex-A76"},
    {0x41d0c, "Neoverse-N1"}, {0x41d0d, "Cortex-A77"}, {0x41d40, "Neoverse-V1"}, {0x41d41, "Cortex-A78"},
    {0x41d42, "Cortex-A78AE"}, {0x41d44, "Cortex-X1"}, {0x41d46, "Cortex-A510"}, {0x41d47, "Cortex-A710"},
    {0x41d48, "Cortex-X2"}, {0x41d49, "Neoverse-N2"}, {0x41d4d, "Cortex-A715"}, {0x41d4e, "Cortex-X3"},
    {0x41d4f, "Neoverse-V2"}, {0x41d80, "Cortex-A520"}, {0x41d81, "Cortex-A720"}, {0x41d82, "Cortex-X4"},
    {0x41d84, "Neoverse-V3"}, {0x41d85, "Cortex-X925"}, {0x41d87, "Cortex-A725"}, {0x41d8e, "Neoverse-N3"},
    {0x430af, "ThunderX2"}, {0x46001, "A64FX"}, {0x48d01, "TSV110"}, {0x4e004, "Carmel"}, {0xc0ac3, "Ampere-1"},
}};
/// Every line that is read. The others may hold a serial number.
constexpr std::array<std::string_view, 16> used_fields{
    "processor", "vendor_id", "vendor", "model name", "Model Name", "Processor", "cpu", "cpu model", "uarch", "family",
    "cpu family", "model", "stepping", "microcode", "CPU implementer", "CPU part"};
/// What x86, LoongArch, old Arm, POWER, MIPS, RISC-V and Itanium call the model.
constexpr std::array<std::string_view, 7> model_fields{
    "model name", "Model Name", "Processor", "cpu", "cpu model", "uarch", "family"};
// clang-format on

std::string name_or_code(std::span<const ArmName> names, std::uint64_t code) {
    const ArmName* const entry = row_with(names, &ArmName::code, code);
    return entry != nullptr ? std::string(entry->name) : fmt::format("{:#x}", code);
}

std::optional<std::string> anonymous_cpuinfo(std::string_view text) { return only_fields(text, used_fields); }

std::optional<std::uint64_t> hex_field(std::string_view record, std::string_view name) {
    return parse_hex(field(record, name).value_or(""));
}

}  // namespace

std::string arm_core_name(std::uint64_t implementer, std::uint64_t part) {
    return name_or_code(arm_cores, implementer << 12 | part);
}

CpuInfo::CpuInfo(const Dir& root) : text_(root.read_bytes("proc/cpuinfo", anonymous_cpuinfo).value_or("")) {
    for (std::string_view rest = text_; !rest.empty();) {
        const std::string_view record = rest.substr(0, rest.find("\n\n"));
        rest.remove_prefix(std::min(rest.size(), record.size() + 2));
        if (const auto cpu = number_field(record, "processor")) {
            records_.emplace(*cpu, record);
        }
    }
}

std::string_view CpuInfo::record_of(std::uint32_t cpu) const {
    const auto found = records_.find(cpu);
    return found != records_.end() ? found->second : std::string_view();
}

void CpuInfo::describe(ObjectBuilder package, const CpuSet& cpus) const {
    // s390 has no record for each CPU, but starts with the vendor.
    std::string_view top = text_;
    const std::string_view record = records_.empty() ? take_line(top) : record_of(cpus.first());
    if (const auto implementer = hex_field(record, "CPU implementer")) {
        std::set<std::string> cores;
        for (const std::uint32_t cpu : cpus) {
            if (const auto part = hex_field(record_of(cpu), "CPU part")) {
                cores.insert(arm_core_name(*implementer, *part));
            }
        }
        package.set(attr::vendor, name_or_code(arm_implementers, *implementer));
        if (!cores.empty()) {
            package.set(attr::model, fmt::format("{}", fmt::join(cores, " + ")));
        }
    }
    package.set(attr::vendor, field(record, "vendor"));
    package.set(attr::vendor, field(record, "vendor_id"));
    for (const std::string_view name : model_fields) {
        if (const auto model = field(record, name)) {
            package.set(attr::model, model);
            break;
        }
    }
    if (const auto family = number_field(record, "cpu family")) {
        package.set(attr::cpu_family, family);
        package.set(attr::cpu_model_number, number_field(record, "model"));
        package.set(attr::cpu_stepping, number_field(record, "stepping"));
    }
    package.set(attr::microcode, field(record, "microcode"));
}

std::string_view CpuInfo::first_record() const {
    return records_.empty() ? std::string_view() : records_.begin()->second;
}

bool CpuInfo::is_x86() const { return number_field(first_record(), "cpu family").has_value(); }

bool CpuInfo::has_compute_units() const {
    const std::string_view record = first_record();
    const auto family = number_field(record, "cpu family");
    return field(record, "vendor_id") == "AuthenticAMD" && (family == 0x15U || family == 0x16U);
}

}  // namespace topofile::sysfs
