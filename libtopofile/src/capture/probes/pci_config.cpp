#include <array>
#include <fmt/format.h>
#include <set>

#include "capture/probes/pci_function.hpp"
#include "capture/source/dir.hpp"

namespace topofile::sysfs {
namespace {

constexpr std::size_t config_header_bytes = 0x40;
constexpr std::size_t first_extended = 0x100;

constexpr std::uint64_t express_capability = 0x10;
constexpr std::uint64_t serial_capability = 0x03;
constexpr std::uint64_t acs_capability = 0x0d;
constexpr std::uint64_t dvsec_capability = 0x23;

constexpr std::uint64_t cxl_vendor = 0x1e98;
constexpr std::uint64_t cxl_device_dvsec = 0;
constexpr std::uint64_t cxl_port_dvsec = 3;
constexpr std::uint64_t cxl_flex_bus_dvsec = 7;

// clang-format off
/// By the PCIe capability's code.
constexpr std::array<std::string_view, 16> port_types{
    "endpoint", "legacy_endpoint", "", "", "root_port", "upstream_port", "downstream_port", "pcie_to_pci",
    "pci_to_pcie", "integrated_endpoint", "event_collector"};
// clang-format on
constexpr std::array<double, 16> link_speeds{0, 2.5, 5, 8, 16, 32, 64};

template <class T>
void set_if_unknown(ObjectBuilder function, Key<T> key, std::type_identity_t<T> value) {
    if (function.find(key) == nullptr) {
        function.set(key, std::move(value));
    }
}

class ConfigReader {
public:
    ConfigReader(const SparseFile& file, ObjectBuilder function) : file_(file), function_(function) {}

    void read_header(std::string_view header) const {
        constexpr std::uint64_t bridge_header = 1;
        set_if_unknown(function_, attr::pci_revision, *little_endian(header, 0x08, 1));
        if ((*little_endian(header, 0x0e, 1) & 0x7f) == bridge_header) {
            set_if_unknown(function_, attr::secondary_bus, *little_endian(header, 0x19, 1));
            set_if_unknown(function_, attr::subordinate_bus, *little_endian(header, 0x1a, 1));
        }
    }

    void read_capabilities(std::string_view header) {
        constexpr std::uint64_t has_capabilities = 0x10;
        if ((*little_endian(header, 0x06, 2) & has_capabilities) == 0) {
            return;
        }
        for (std::size_t at = *little_endian(header, 0x34, 1) & 0xfc;
             at >= config_header_bytes && visited_.insert(at).second;) {
            const std::uint64_t entry = number(at, 4);
            if ((entry & 0xff) == express_capability) {
                port_type_ = port_types.at(entry >> 20 & 0xf);
                read_express(at);
                read_settings(at, entry >> 16 & 0xf);
                read_extended_capabilities();
                return;
            }
            at = entry >> 8 & 0xfc;
        }
    }

private:
    /// 0 where it cannot be read, which ends any chain.
    [[nodiscard]] std::uint64_t number(std::size_t offset, std::size_t size) const {
        return little_endian(file_.read(offset, size), 0, size).value_or(0);
    }

    void read_express(std::size_t at) const {
        if (!port_type_.empty()) {
            function_.set(attr::port_type, port_type_);
        }
        // Kernels before 4.13 have no files for the link.
        if (function_.find(attr::link_width) == nullptr && function_.find(attr::max_link_speed) == nullptr) {
            if (read_link(number(at + 0x0c, 4), attr::max_link_speed, attr::max_link_width)) {
                read_link(number(at + 0x12, 2), attr::link_speed, attr::link_width);
            }
        }
    }

    void read_settings(std::size_t at, std::uint64_t version) const {
        constexpr std::uint64_t smallest_size = 128;
        const std::string registers = file_.read(at + 0x08, 0x0a);
        const std::uint64_t device = little_endian(registers, 0, 2).value_or(0);
        const auto link = little_endian(registers, 8, 2);
        // A snapshot has zeros where it read nothing.
        if (device == 0 || !link) {
            return;
        }
        const bool faces_down = port_type_ == "root_port" || port_type_ == "downstream_port";
        // A virtual function has its physical function's, and only ever sets the other fields.
        if (function_.find(attr::link_speed) != nullptr || function_.find(attr::max_link_speed) == nullptr ||
            faces_down) {
            function_.set(attr::max_payload, smallest_size << (device >> 5 & 7));
        }
        if (port_type_.ends_with("endpoint")) {
            function_.set(attr::max_read_request, smallest_size << (device >> 12 & 7));
            function_.set(attr::relaxed_ordering, (device & 0x10) != 0);
        }
        if (faces_down && version >= 2) {
            if (const double target = link_speeds.at(number(at + 0x30, 2) & 0xf); target > 0) {
                function_.set(attr::target_link_speed, target);
            }
        } else if (!faces_down && function_.find(attr::link_speed) != nullptr) {
            function_.set(attr::aspm, aspm_states.at(*link & 3));
        }
    }

    /// False where the register gives no speed, as for a device without a link.
    bool read_link(std::uint64_t bits, Key<double> speed, Key<std::uint64_t> width) const {
        const double gigatransfers = link_speeds.at(bits & 0xf);
        if (gigatransfers > 0) {
            set_if_unknown(function_, speed, gigatransfers);
            set_if_unknown(function_, width, bits >> 4 & 0x3f);
        }
        return gigatransfers > 0;
    }

    void read_extended_capabilities() {
        for (std::size_t at = first_extended; at >= first_extended && visited_.insert(at).second;) {
            const std::uint64_t entry = number(at, 4);
            const std::uint64_t id = entry & 0xffff;
            if (id == acs_capability) {
                function_.set(attr::acs_control, little_endian(file_.read(at + 6, 2), 0, 2));
            } else if (id == serial_capability) {
                read_serial(at);
            } else if (id == dvsec_capability && number(at + 4, 2) == cxl_vendor) {
                read_cxl_dvsec(at);
            }
            at = entry >> 20 & 0xffc;
        }
    }

    void read_serial(std::size_t at) const {
        const std::string bytes = file_.read(at + 4, 8, spec_of(AttributeId::serial).identifying);
        if (const std::uint64_t serial = little_endian(bytes, 0, 8).value_or(0); serial != 0) {
            function_.set(attr::serial, fmt::format("{:016x}", serial));
        }
    }

    void read_cxl_dvsec(std::size_t at) const {
        constexpr std::uint64_t can_cache = 0x1;
        constexpr std::uint64_t has_memory = 0x4;
        const auto id = little_endian(file_.read(at + 8, 2), 0, 2);
        if (port_type_.ends_with("_port")) {
            // A switch's upstream port may have a device DVSEC too, but is no device.
            if (id == cxl_port_dvsec || id == cxl_flex_bus_dvsec) {
                function_.set(attr::cxl_role, port_type_);
            }
        } else if (id == cxl_device_dvsec) {
            const std::uint64_t capability = number(at + 0x0a, 2);
            function_.set(attr::cxl_role, "device");
            if ((capability & can_cache) != 0) {
                function_.set(attr::cxl_type, (capability & has_memory) != 0 ? 2 : 1);
            } else if ((capability & has_memory) != 0) {
                function_.set(attr::cxl_type, 3);
            }
        }
    }

    const SparseFile& file_;
    ObjectBuilder function_;
    std::string_view port_type_;
    /// A broken chain may loop.
    std::set<std::size_t> visited_;
};

}  // namespace

ConfigAccess read_config_space(const Dir& dir, ObjectBuilder function) {
    const std::optional<SparseFile> file = dir.open_sparse("config");
    // One byte past the header shows whether the rest may be read.
    const std::string header = file ? file->read(0, config_header_bytes + 1) : std::string();
    if (header.size() < config_header_bytes) {
        if (!header.empty()) {
            dir.warn("config", fmt::format("expected {} bytes or more, found {}", config_header_bytes, header.size()));
        }
        return ConfigAccess::none;
    }
    // A device that has fallen off the bus reads as all ones. A virtual function has them only in its ids.
    if (little_endian(header, 0, 8) == UINT64_MAX) {
        dir.warn("config", "the device does not answer");
        function.set(attr::unreachable, true);
        return ConfigAccess::none;
    }
    ConfigReader reader(*file, function);
    reader.read_header(header);
    if (header.size() == config_header_bytes) {
        return ConfigAccess::header_only;
    }
    reader.read_capabilities(header);
    return ConfigAccess::full;
}

}  // namespace topofile::sysfs
