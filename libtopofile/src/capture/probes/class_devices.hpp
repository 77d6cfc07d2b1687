#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "capture/survey.hpp"

namespace topofile::sysfs {

/// An entry of a folder such as /sys/class/net.
struct ClassDevice {
    std::string name;
    Dir dir;
    /// Null for a device that is not on PCI.
    const PciFunction* function = nullptr;
    /// It has no hardware above it.
    bool is_virtual = false;
};

/// The devices that a folder links to, by name. Those on USB are left out: they come and go, as a management
/// controller's virtual drives and network interface do.
[[nodiscard]] std::vector<ClassDevice> class_devices(const Survey& survey, std::string_view folder);
/// Only those that are not virtual.
[[nodiscard]] std::vector<ClassDevice> hardware_devices(const Survey& survey, std::string_view folder);

/// Adds it with its name, under its PCI function or else the machine.
ObjectBuilder add_device(const Survey& survey, const ClassDevice& device, Kind kind);

}  // namespace topofile::sysfs
