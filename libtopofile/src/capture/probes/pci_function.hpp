#pragma once
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "capture/survey.hpp"

namespace topofile::sysfs {

/// Reads what a PCI function says about itself. Its place in the tree and its locality are the caller's.
class FunctionReader {
public:
    explicit FunctionReader(const Survey& survey);

    void read(PciFunction& function);
    /// Ties virtual functions to their physical ones, and records what could not be read of any function.
    void finish() const;

private:
    void read_driver(const PciFunction& function);
    void read_iommu(const PciFunction& function, bool is_endpoint) const;

    const Survey& survey_;
    bool may_wake_;
    bool wants_config_;
    bool config_denied_ = false;
    Dir drivers_;
    Dir iommu_groups_;
    std::map<std::string, std::optional<std::string>> driver_versions_;
    /// By the address of function 0.
    std::map<PciAddress, std::string> slots_;
    std::vector<std::pair<ObjectBuilder, PciAddress>> physical_functions_;
};

/// By the two bits of the link control register.
inline constexpr std::array<std::string_view, 4> aspm_states{"off", "l0s", "l1", "l0s_l1"};

enum class ConfigAccess : std::uint8_t { none, header_only, full };

/// Sets what a function's configuration space tells and its own files did not: port type, settings, ACS, CXL type and
/// role, serial number, and on old kernels the link and the bus numbers. Without root, only the header can be read.
ConfigAccess read_config_space(const Dir& dir, ObjectBuilder function);

}  // namespace topofile::sysfs
