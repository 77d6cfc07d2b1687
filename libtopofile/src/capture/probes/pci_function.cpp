#include "capture/probes/pci_function.hpp"

#include <array>

#include "base/lists.hpp"
#include "capture/source/fields.hpp"
#include "model/sources.hpp"

namespace topofile::sysfs {
namespace {

constexpr std::uint64_t bridge_class = 0x0604;

struct IdFile {
    std::string_view file;
    Key<std::uint64_t> key;
};

constexpr std::array<IdFile, 5> id_files{{
    {"vendor", attr::pci_vendor},
    {"device", attr::pci_device},
    {"subsystem_vendor", attr::pci_subvendor},
    {"subsystem_device", attr::pci_subdevice},
    {"revision", attr::pci_revision},
}};

/// Returns the class and subclass.
std::optional<std::uint64_t> read_ids(const PciFunction& function) {
    for (const IdFile& id : id_files) {
        function.object.set(id.key, function.dir.read_hex(id.file, spec_of(id.key.id).max));
    }
    const std::optional<std::uint64_t> code = function.dir.read_hex("class", 0xffffff);
    if (!code) {
        return std::nullopt;
    }
    function.object.set(attr::pci_class, *code >> 8);
    function.object.set(attr::pci_interface, *code & 0xff);
    return *code >> 8;
}

/// 0 stands for `Unknown`.
std::optional<double> parse_speed(std::string_view text) {
    if (text.starts_with("Unknown")) {
        return 0;
    }
    const std::size_t unit = text.find("GT/s");
    return unit != text.npos ? parse_real(trim(text.substr(0, unit))) : std::nullopt;
}

/// A virtual function shares its physical function's link, and leaves its own status at zero. A guest does not see the
/// physical function, but finds the virtual one on a root bus or below an emulated port.
bool lacks_own_link(const Dir& endpoint) {
    constexpr std::uint64_t qemu_vendor = 0x1b36;
    const Dir above = endpoint.parent();
    return endpoint.link_name("physfn") || above.name().starts_with("pci") || above.read_hex("vendor") == qemu_vendor;
}

/// False if the function has fallen off the bus, so that its registers read as all ones.
bool read_link(const PciFunction& function, bool is_endpoint) {
    constexpr std::uint64_t unknown_width = 255;
    constexpr std::uint64_t all_ones_width = 63;
    const auto speed_in = [&function](std::string_view file) {
        const auto speed = function.dir.read_as(file, "a speed such as 8.0 GT/s", parse_speed);
        return speed > 0 ? speed : std::nullopt;
    };
    const auto width_in = [&function](std::string_view file) {
        const auto width = function.dir.read_unsigned(file, unknown_width);
        return width <= spec_of(AttributeId::link_width).max ? width : std::nullopt;
    };
    const auto max_speed = speed_in("max_link_speed");
    const auto stated_width = function.dir.read_unsigned("max_link_width", unknown_width);
    const auto max_width = stated_width <= spec_of(AttributeId::link_width).max ? stated_width : std::nullopt;
    const auto speed = speed_in("current_link_speed");
    const auto width = width_in("current_link_width");
    function.object.set(attr::max_link_speed, max_speed);
    function.object.set(attr::link_speed, speed);
    if (max_width > 0U && max_width != all_ones_width) {
        function.object.set(attr::max_link_width, max_width);
    }
    // The kernel refuses to read the link of a device that it knows to be gone.
    if (stated_width == unknown_width && !width && function.dir.fails_to_read("current_link_width")) {
        function.object.set(attr::unreachable, true);
    }
    if (width == all_ones_width) {
        function.object.set(attr::link_width, 0);
        return false;
    }
    // A link with no lanes is just what an operator is looking for, but an integrated device has no link to lose.
    if (width > 0U || (width && max_width > 0U && !(is_endpoint && lacks_own_link(function.dir)))) {
        function.object.set(attr::link_width, width);
    }
    return true;
}

/// Reading a link wakes the port above it, but the device itself only from D3cold.
bool shows_link_asleep(const Dir& endpoint) {
    const std::optional<std::string> state = endpoint.read_text("power_state");
    return state && state->starts_with('D') && state != "D3cold" &&
           endpoint.parent().read_text("power/runtime_status") != "suspended";
}

/// The first six lines are the BARs: start, end and flags. Without one that has an address, the one size is 0.
std::optional<std::vector<std::uint64_t>> parse_bars(std::string_view resources) {
    constexpr std::size_t bars = 6;
    constexpr std::uint64_t is_memory = 0x200;
    constexpr std::uint64_t is_unset = 0x2000'0000;
    const bool lists_any = !resources.empty();
    std::vector<std::uint64_t> sizes;
    for (std::size_t line = 0; line < bars && !resources.empty(); ++line) {
        const auto fields = mapped(words(take_line(resources)), parse_hex);
        if (fields.size() != 3 || !fields[0] || !fields[1] || !fields[2]) {
            return std::nullopt;
        }
        if ((*fields[2] & (is_memory | is_unset)) == is_memory && fields[1] > fields[0]) {
            sizes.push_back(*fields[1] - *fields[0] + 1);
        }
    }
    return sizes.empty() && lists_any ? std::vector<std::uint64_t>{0} : sizes;
}

void read_bars(const PciFunction& endpoint, std::uint64_t pci_class) {
    // Most functions of a processor or a chipset have none. NVMe drives, NICs, GPUs and accelerators need one.
    const bool needs_one =
        pci_class == 0x0108 || pci_class >> 8 == 0x02 || pci_class >> 8 == 0x03 || pci_class >> 8 == 0x12;
    if (auto sizes = endpoint.dir.read_as("resource", "lines of three hex numbers", parse_bars);
        sizes && !sizes->empty() && (sizes->front() > 0 || needs_one)) {
        endpoint.object.set(attr::bar_sizes, std::move(*sizes));
    }
}

/// What a user can see of it. The files are there only where the kernel is in control.
void read_aspm(const PciFunction& function) {
    const Dir link = function.dir / "link";
    const auto l0s = link.read_unsigned("l0s_aspm");
    const auto l1 = link.read_unsigned("l1_aspm");
    if (l0s || l1) {
        function.object.set(attr::aspm, aspm_states.at((l0s == 1U ? 1 : 0) | (l1 == 1U ? 2 : 0)));
    }
}

void read_buses(const PciFunction& bridge, bool from_registers) {
    if (from_registers) {
        bridge.object.set(attr::secondary_bus, bridge.dir.read_unsigned("secondary_bus_number", 0xff));
        bridge.object.set(attr::subordinate_bus, bridge.dir.read_unsigned("subordinate_bus_number", 0xff));
    } else if (const auto buses = (bridge.dir / "pci_bus").names(); !buses.empty()) {
        // The kernel's name for the bus below it, `0000:3b`, can be had without touching it.
        if (const auto first_device = PciAddress::parse(buses.front() + ":00.0")) {
            bridge.object.set(attr::secondary_bus, first_device->bus);
        }
    }
}

}  // namespace

FunctionReader::FunctionReader(const Survey& survey)
    : survey_(survey),
      may_wake_(survey.settings.on("pci.wake")),
      wants_config_(survey.settings.on("pci.config")),
      drivers_(survey.root / "sys/bus/pci/drivers"),
      iommu_groups_(survey.root / "sys/kernel/iommu_groups") {
    const Dir slots = survey.root / "sys/bus/pci/slots";
    for (const std::string& name : slots.names()) {
        // A placeholder has no device number, and does not parse.
        if (const auto address = PciAddress::parse((slots / name).read_text("address").value_or("") + ".0")) {
            slots_.emplace(*address, name);
        }
    }
}

void FunctionReader::read_driver(const PciFunction& function) {
    const std::optional<std::string> driver = function.dir.link_name("driver");
    if (!driver) {
        // A copy of sysfs without drivers says nothing about which are bound.
        if (drivers_) {
            function.object.set(attr::driver, "");
        }
        return;
    }
    const auto [version, is_new] = driver_versions_.try_emplace(*driver);
    if (is_new) {
        version->second = (function.dir / "driver/module").read_text("version");
    }
    function.object.set(attr::driver, driver);
    function.object.set(attr::driver_version, version->second);
}

void FunctionReader::read_iommu(const PciFunction& function, bool is_endpoint) const {
    using Mode = std::pair<std::string_view, std::string_view>;
    constexpr auto modes = std::to_array<Mode>({{"identity", "passthrough"},
                                                {"DMA", "translated"},
                                                {"DMA-FQ", "translated"},
                                                {"unmanaged", "guest"},
                                                {"blocked", "blocked"}});
    const std::optional<std::string> group = function.dir.link_name("iommu_group");
    function.object.set(attr::iommu_group, parse_unsigned(group.value_or("")));
    if (!is_endpoint || !iommu_groups_) {
        return;
    }
    if (!group) {
        function.object.set(attr::iommu_mode, "off");
    } else if (const Mode* const mode = row_with(modes, &Mode::first, (iommu_groups_ / *group).read_text("type"))) {
        function.object.set(attr::iommu_mode, mode->second);
    }
}

void FunctionReader::read(PciFunction& function) {
    const Dir& dir = function.dir;
    const ObjectBuilder object = function.object;
    object.set(attr::address, function.address);
    const std::optional<std::uint64_t> pci_class = read_ids(function);

    if (dir.read_text("power/runtime_status") == "suspended") {
        object.set(attr::suspended, true);
        function.keep_asleep = !may_wake_;
    }
    const bool is_endpoint = pci_class && pci_class != bridge_class;
    const bool link_readable = !function.keep_asleep || (is_endpoint && shows_link_asleep(dir));
    const bool answers = link_readable && read_link(function, is_endpoint);
    if (pci_class == bridge_class) {
        read_buses(function, answers);
    } else if (const auto most = dir.read_unsigned("sriov_totalvfs")) {
        object.set(attr::max_virtual_functions, most);
        object.set(attr::virtual_functions, dir.read_unsigned("sriov_numvfs"));
    } else if (const auto physical = PciAddress::parse(dir.link_name("physfn").value_or(""))) {
        physical_functions_.emplace_back(object, *physical);
    }
    if (!link_readable) {
        mark_unread(object, "pci_link", was_suspended);
    }
    if (function.keep_asleep) {
        mark_unread(object, "pci_config", was_suspended);
    } else if (wants_config_ && read_config_space(dir, object) == ConfigAccess::header_only) {
        config_denied_ = true;
        read_aspm(function);
    }

    read_driver(function);
    read_iommu(function, is_endpoint);
    if (is_endpoint) {
        read_bars(function, *pci_class);
    }
    dir.copy_text("label", object, attr::firmware_label);
    PciAddress device = function.address;
    device.function = 0;
    if (const auto slot = slots_.find(device); slot != slots_.end()) {
        object.set(attr::slot, slot->second);
    }
}

void FunctionReader::finish() const {
    for (const auto& [virtual_function, address] : physical_functions_) {
        if (const PciFunction* const physical = survey_.function(address)) {
            virtual_function.refer(attr::physical_function, physical->object);
        }
    }
    // The slot of a card that is gone is the one to look at.
    for (const auto& [address, port] : survey_.functions) {
        const std::uint64_t* const bus = port.object.find(attr::secondary_bus);
        const PciAddress below{.domain = address.domain, .bus = static_cast<std::uint8_t>(bus != nullptr ? *bus : 0)};
        if (const auto slot = slots_.find(below);
            below.bus > address.bus && slot != slots_.end() && survey_.function(below) == nullptr) {
            port.object.set(attr::slot_label, slot->second);
        }
    }
    if (!wants_config_ || config_denied_) {
        mark_unread(survey_.machine, "pci_config", wants_config_ ? "not root" : "probe off");
    }
}

}  // namespace topofile::sysfs
