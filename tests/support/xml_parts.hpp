#pragma once
#include <fmt/format.h>
#include <string>
#include <string_view>

/// Pieces of topology XML for `machine_with`, where writing them out would bury what a test is about.
namespace topofile::test {

/// Cores of one thread each, for CPUs `first` to `last`.
inline std::string cores(unsigned first, unsigned last) {
    std::string xml;
    for (unsigned cpu = first; cpu <= last; ++cpu) {
        xml += fmt::format(R"(<core cpus="{0}"><cpu id="{0}"/></core>)", cpu);
    }
    return xml;
}

inline std::string package(unsigned first, unsigned last) {
    return fmt::format(R"(<package cpus="{}-{}">{}</package>)", first, last, cores(first, last));
}

inline std::string numa(unsigned id, std::string_view cpus, double gibibytes, std::string_view attributes = "") {
    return fmt::format(R"(<numa id="{}" cpus="{}" memory="{:.0f}" {}/>)", id, cpus, gibibytes * (1 << 30), attributes);
}

/// Two packages of two cores, each a NUMA node of 64 GiB.
inline std::string two_sockets() { return numa(0, "0-1", 64) + numa(1, "2-3", 64) + package(0, 1) + package(2, 3); }

inline std::string host_bridge(unsigned bus, std::string_view attributes, std::string_view children) {
    return fmt::format(R"(<host_bridge domain="0x0" bus="{:#x}" {}>{}</host_bridge>)", bus, attributes, children);
}

inline constexpr std::string_view a_bridge = R"(pci_class="0x0604")";
inline constexpr std::string_view a_gpu = R"(pci_class="0x0302" pci_vendor="0x10de" pci_device="0x2330")";
inline constexpr std::string_view a_nic = R"(pci_class="0x0207" pci_vendor="0x15b3" pci_device="0x1021")";
inline constexpr std::string_view a_cxl_card = R"(pci_class="0x0502" cxl_type="3")";

inline std::string pci(std::string_view address, std::string_view sort, std::string_view attributes = "",
                       std::string_view children = "") {
    return fmt::format(R"(<pci address="0000:{}" {} {}>{}</pci>)", address, sort, attributes, children);
}

}  // namespace topofile::test
