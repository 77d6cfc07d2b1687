#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "capture/source/dir.hpp"

namespace topofile::sysfs {

/// /proc/cpuinfo, which each architecture lays out in its own way.
class CpuInfo {
public:
    explicit CpuInfo(const Dir& root);
    CpuInfo(const CpuInfo&) = delete;
    CpuInfo& operator=(const CpuInfo&) = delete;

    /// Sets the vendor, the model and their numbers.
    void describe(ObjectBuilder package, const CpuSet& cpus) const;
    /// True for AMD's Bulldozer to Jaguar, where the kernel lists the cores of a compute unit as threads.
    [[nodiscard]] bool has_compute_units() const;

    [[nodiscard]] bool is_x86() const;

private:
    [[nodiscard]] std::string_view record_of(std::uint32_t cpu) const;
    [[nodiscard]] std::string_view first_record() const;

    std::string text_;
    std::map<std::uint64_t, std::string_view> records_;
};

/// The name of an Arm core, such as `Cortex-A76`, or its numbers where it has none here.
[[nodiscard]] std::string arm_core_name(std::uint64_t implementer, std::uint64_t part);

}  // namespace topofile::sysfs
