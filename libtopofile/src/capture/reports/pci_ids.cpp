#include "capture/reports/pci_ids.hpp"

#include <set>

#include "base/text.hpp"
#include "capture/source/fields.hpp"

namespace topofile::reports {
namespace {

/// The number of `1a2b  Name`, where it has that many digits.
std::optional<std::uint64_t> leading_id(std::string_view entry, std::size_t digits) {
    return entry.size() > digits && entry[digits] == ' ' ? parse_hex(entry.substr(0, digits)) : std::nullopt;
}

/// What lspci prints for a device that it has no name for.
std::optional<std::string_view> unnamed_digits(std::string_view name) {
    for (const std::string_view prefix : {"Device ", "Unknown device "}) {
        if (name.starts_with(prefix) && parse_hex(name.substr(prefix.size(), 4)) && name.size() >= prefix.size() + 4) {
            return name.substr(prefix.size());
        }
    }
    return std::nullopt;
}

}  // namespace

PciIds& pci_ids() {
    thread_local PciIds ids;
    return ids;
}

void PciIds::load() {
    if (file_) {
        return;
    }
    std::optional<std::uint64_t> base_class;
    for (std::string_view rest = file_.emplace(sysfs::system_pci_ids()).text(); !rest.empty();) {
        const std::string_view line = sysfs::take_line(rest);
        if (line.starts_with("C ")) {
            base_class = leading_id(line.substr(2), 2);
        } else if (line.starts_with('\t')) {
            if (const auto subclass = base_class ? leading_id(line.substr(1), 2) : std::nullopt) {
                classes_.emplace(trim(line.substr(3)), *base_class << 8 | *subclass);
            }
        } else if (const auto vendor = leading_id(line, 4)) {
            vendors_.emplace(trim(line.substr(4)), *vendor);
            sections_.emplace(*vendor, rest);
        }
    }
}

const PciIds::Names& PciIds::devices_of(std::uint64_t vendor) {
    const auto [devices, is_new] = devices_.try_emplace(vendor);
    for (std::string_view rest = is_new ? sections_.at(vendor) : ""; rest.starts_with('\t') || rest.starts_with('#');) {
        const std::string_view line = sysfs::take_line(rest);
        if (const auto device = line.starts_with('\t') ? leading_id(line.substr(1), 4) : std::nullopt) {
            devices->second.emplace(trim(line.substr(5)), *device);
        }
    }
    return devices->second;
}

bool PciIds::is_installed() {
    load();
    return !vendors_.empty();
}

std::optional<std::uint64_t> PciIds::class_named(std::string_view name) {
    load();
    return classes_.count(name) == 1 ? std::optional(classes_.find(name)->second) : std::nullopt;
}

PciIds::Product PciIds::product_named(std::string_view text) {
    constexpr std::size_t longest_vendor = 120;
    if (const auto digits = unnamed_digits(text); digits && digits->size() == 9) {
        return {.vendor = parse_hex(digits->substr(0, 4)), .device = parse_hex(digits->substr(5))};
    }
    load();
    Product product{.device_name = text};
    // One vendor's name may start another's, so the longer wins, unless only the shorter has such a device.
    for (std::size_t end = text.find(' '); end <= longest_vendor; end = text.find(' ', end + 1)) {
        const auto [first, last] = vendors_.equal_range(text.substr(0, end));
        if (first == last) {
            continue;
        }
        const std::string_view name = trim(text.substr(end));
        std::set<std::uint64_t> vendors;
        std::set<std::uint64_t> devices;
        for (auto vendor = first; vendor != last; ++vendor) {
            for (auto [device, stop] = devices_of(vendor->second).equal_range(name); device != stop; ++device) {
                vendors.insert(vendor->second);
                devices.insert(device->second);
            }
        }
        const auto digits = unnamed_digits(name);
        product = {.vendor_name = text.substr(0, end), .device_name = digits ? "" : name};
        if (vendors.size() == 1 || std::next(first) == last) {
            product.vendor = vendors.empty() ? first->second : *vendors.begin();
        }
        if (digits || devices.size() == 1) {
            product.device = digits ? parse_hex(digits->substr(0, 4)) : *devices.begin();
        }
        if (digits || !devices.empty()) {
            break;
        }
    }
    return product;
}

}  // namespace topofile::reports
