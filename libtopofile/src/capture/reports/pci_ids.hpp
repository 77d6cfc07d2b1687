#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "capture/source/mapped_file.hpp"

namespace topofile::reports {

/// Turns the names that lspci prints back into numbers, where this system's pci.ids has exactly one of that name.
/// The file is read on first use.
class PciIds {
public:
    struct Product {
        std::optional<std::uint64_t> vendor;
        std::optional<std::uint64_t> device;
        /// Empty if pci.ids has no such vendor. The device's name is then the whole text.
        std::string_view vendor_name;
        std::string_view device_name;
    };

    [[nodiscard]] bool is_installed();
    /// Class and subclass.
    [[nodiscard]] std::optional<std::uint64_t> class_named(std::string_view name);
    /// `text` is a vendor's name followed by a device's, or by `Device 1a2b` where lspci knew none.
    [[nodiscard]] Product product_named(std::string_view text);

private:
    using Names = std::multimap<std::string_view, std::uint64_t>;

    void load();
    [[nodiscard]] const Names& devices_of(std::uint64_t vendor);

    std::optional<sysfs::MappedFile> file_;
    Names vendors_;
    Names classes_;
    /// The text after each vendor's line.
    std::map<std::uint64_t, std::string_view> sections_;
    std::map<std::uint64_t, Names> devices_;
};

/// That of this thread, since indexing the file takes longer than reading most reports.
[[nodiscard]] PciIds& pci_ids();

}  // namespace topofile::reports
