#include <algorithm>
#include <array>
#include <bit>
#include <fmt/format.h>

#include "base/units.hpp"
#include "capture/reports/nvidia.hpp"
#include "capture/reports/sysfs_files.hpp"

namespace topofile::reports {
namespace {

struct FactFile {
    PciFact fact{};
    std::string_view name;
    bool hex = false;
};

// clang-format off
constexpr auto fact_files = std::to_array<FactFile>({
    {PciFact::vendor, "vendor", true}, {PciFact::device, "device", true},
    {PciFact::subvendor, "subsystem_vendor", true}, {PciFact::subdevice, "subsystem_device", true},
    {PciFact::revision, "revision", true}, {PciFact::numa_node, "numa_node"},
    {PciFact::secondary_bus, "secondary_bus_number"}, {PciFact::subordinate_bus, "subordinate_bus_number"},
    {PciFact::max_width, "max_link_width"}, {PciFact::width, "current_link_width"},
    {PciFact::total_vfs, "sriov_totalvfs"}, {PciFact::vfs, "sriov_numvfs"},
});
// clang-format on

/// Configuration space, with the capabilities that the text describes.
class ConfigImage {
public:
    ConfigImage(const ListedFunction& function, std::uint64_t port_type) : bytes_(standard_config_bytes, '\0') {
        put(0x06, 0x10, 2);  // It has capabilities,
        put(0x08, value_at(function.facts, PciFact::revision).value_or(0), 1);
        put(0x34, express, 1);  // and this is the first.
        put(express, 0x10 | 2 << 16 | port_type << 20, 4);
        put_settings(function.facts);
        if (function.dump.size() >= standard_config_bytes) {
            bytes_ = function.dump.substr(0, standard_config_bytes);
        }
        if (const auto control = value_at(function.facts, PciFact::acs_control)) {
            put(extend(0x0d) + 6, *control, 2);
        }
        if (const auto serial = value_at(function.facts, PciFact::serial)) {
            put(extend(0x03) + 4, *serial, 8);
        }
        if (const auto capability = value_at(function.facts, PciFact::cxl_device)) {
            put(extend_for_cxl(0) + 0x0a, *capability, 2);
        }
        if (function.facts.contains(PciFact::cxl_port)) {
            extend_for_cxl(3);
        }
    }

    [[nodiscard]] const std::string& bytes() const { return bytes_; }

private:
    static constexpr std::size_t express = 0x40;

    void put(std::size_t offset, std::uint64_t value, std::size_t size) {
        for (std::size_t byte = 0; byte < size; ++byte) {
            bytes_[offset + byte] = static_cast<char>(value >> 8 * byte);
        }
    }

    void put_settings(const std::map<PciFact, std::uint64_t>& facts) {
        const auto fact = [&](PciFact which) { return value_at(facts, which).value_or(0); };
        const auto size_code = [&](PciFact which) { return std::bit_width(fact(which) >> 8); };
        if (facts.contains(PciFact::max_read_request)) {
            // Bit 0 tells the register from one that was never read.
            put(express + 0x08,
                1 | fact(PciFact::relaxed_ordering) << 4 | size_code(PciFact::max_payload) << 5 |
                    size_code(PciFact::max_read_request) << 12,
                2);
        }
        put(express + 0x10, fact(PciFact::aspm), 2);
        put(express + 0x30, pcie_generation(static_cast<double>(fact(PciFact::target_speed)) / 1000).value_or(0), 2);
    }

    /// Appends an extended capability, and returns its offset. Each points to the next; the last, past the end.
    std::size_t extend(std::uint64_t id) {
        constexpr std::size_t size = 0x10;
        const std::size_t offset = bytes_.size();
        bytes_.resize(offset + size);
        put(offset, id | (offset + size) << 20, 4);
        return offset;
    }

    std::size_t extend_for_cxl(std::uint64_t dvsec) {
        const std::size_t offset = extend(0x23);
        put(offset + 4, 0x1e98, 2);
        put(offset + 8, dvsec, 2);
        return offset;
    }

    std::string bytes_;
};

std::uint32_t routing_id(PciAddress address) { return address.bus << 8 | address.device << 3 | address.function; }

class PciFiles {
public:
    PciFiles(const PciListing& listing, sysfs::MemoryTree& tree) : listing_(listing), tree_(tree) {}

    /// In address order, a bridge comes before what it leads to, and a physical function before its virtual ones.
    void write_all() {
        for (const auto& [address, function] : listing_.functions) {
            if (!virtual_functions_.contains(address)) {
                give_bus_to_dead_bridge(address);
            }
            const std::string parent = parent_of(address);
            const std::string folder = fmt::format("{}/{}", parent, address.to_string());
            link(fmt::format("sys/bus/pci/devices/{}", address.to_string()), '/' + folder);
            tree_.add({.type = TarMember::Type::folder, .path = folder});
            write_facts(folder, function);
            write_bindings(address, folder, function);
            note_bridge(address, function, folder);
            if (value_at(function.texts, PciText::driver) == "vmd") {
                vmd_functions_.push_back(folder);
            }
            if (const auto physical = value_at(virtual_functions_, address)) {
                link(folder + "/physfn", "../" + physical->first.to_string());
            } else {
                note_virtual_functions(address, function, parent);
            }
        }
    }

private:
    /// A bus below a bridge.
    struct Bus {
        std::string folder;
        /// The last bus that may lie below that bridge.
        std::uint64_t last = 0;
    };

    void note_bridge(PciAddress address, const ListedFunction& function, const std::string& folder) {
        const auto fact = [&](PciFact which) { return value_at(function.facts, which); };
        if (const auto bus = fact(PciFact::secondary_bus); bus > address.bus) {
            buses_.emplace(std::pair(address.domain, *bus), Bus{folder, fact(PciFact::subordinate_bus).value_or(*bus)});
        } else if (const auto own = value_at(buses_, {address.domain, address.bus});
                   own && fact(PciFact::dead) && fact(PciFact::class_code) == 0x0604U) {
            dead_bridges_.emplace(address, Bus{folder, own->last});
        }
    }

    /// A dead bridge does not tell its buses. They are numbered depth first, within the range of the live one above,
    /// so the next goes to the first of the deepest. An empty port may so get its neighbour's card.
    void give_bus_to_dead_bridge(PciAddress address) {
        while (!dead_bridges_.empty() && !buses_.contains({address.domain, address.bus})) {
            const PciAddress deepest = dead_bridges_.rbegin()->first;
            const auto bridge =
                dead_bridges_.extract(dead_bridges_.lower_bound({.domain = deepest.domain, .bus = deepest.bus}));
            if (deepest.domain == address.domain && address.bus <= bridge.mapped().last) {
                buses_.emplace(std::pair(address.domain, address.bus), bridge.mapped());
            }
        }
    }

    void link(std::string path, std::string target) {
        tree_.add({.type = TarMember::Type::symlink, .path = std::move(path), .content = std::move(target)});
    }

    [[nodiscard]] std::string parent_of(PciAddress address) const {
        constexpr std::uint32_t first_vmd_domain = 0x10000;
        if (const auto physical = value_at(virtual_functions_, address)) {
            return physical->second;
        }
        if (auto bridge = value_at(buses_, {address.domain, address.bus})) {
            return std::move(bridge->folder);
        }
        // The kernel gives the VMD functions their domains in order.
        const bool in_vmd =
            address.domain >= first_vmd_domain && address.domain - first_vmd_domain < vmd_functions_.size();
        return fmt::format("{}/pci{:04x}:{:02x}",
                           in_vmd ? vmd_functions_[address.domain - first_vmd_domain] : "sys/devices", address.domain,
                           address.bus);
    }

    void note_virtual_functions(PciAddress address, const ListedFunction& function, const std::string& parent) {
        const auto fact = [&](PciFact which) { return value_at(function.facts, which).value_or(0); };
        std::uint64_t id = routing_id(address) + fact(PciFact::vf_offset);
        for (std::uint64_t count = 0; count < fact(PciFact::vfs) && fact(PciFact::vf_offset) > 0 && id <= UINT16_MAX;
             ++count, id += fact(PciFact::vf_stride)) {
            const PciAddress own{address.domain, static_cast<std::uint8_t>(id >> 8),
                                 static_cast<std::uint8_t>(id >> 3 & 0x1f), static_cast<std::uint8_t>(id & 7)};
            if (!listing_.functions.contains(own) || !virtual_functions_.try_emplace(own, address, parent).second) {
                return;
            }
        }
    }

    void write_facts(const std::string& folder, const ListedFunction& function) {
        const auto write = [&](std::string_view name, std::string content) {
            write_text(tree_, fmt::format("{}/{}", folder, name), std::move(content));
        };
        const auto fact = [&](PciFact which) { return value_at(function.facts, which); };
        for (const FactFile& file : fact_files) {
            if (const auto value = fact(file.fact)) {
                write(file.name, file.hex ? fmt::format("{:#x}", *value) : std::to_string(*value));
            }
        }
        if (const auto code = fact(PciFact::class_code)) {
            write("class", fmt::format("{:#x}", *code << 8 | fact(PciFact::interface).value_or(0)));
        }
        for (const auto& [which, name] :
             {std::pair(PciFact::max_speed, "max_link_speed"), {PciFact::speed, "current_link_speed"}}) {
            if (const auto speed = fact(which)) {
                write(name, *speed > 0 ? fmt::format("{} GT/s", static_cast<double>(*speed) / 1000) : "Unknown");
            }
        }
        std::string resources;
        for (const std::uint64_t size : function.bars) {
            resources += size > 0 ? fmt::format("0x0 {:#x} 0x200\n", size - 1) : "0x0 0x0 0x0\n";
        }
        write("resource", std::move(resources));
        if (fact(PciFact::dead)) {
            // The kernel shows the all ones of its registers so.
            write("max_link_width", "63");
            write("current_link_width", "63");
        } else if (function.dump.size() == extended_config_bytes) {
            write("config", function.dump);
        } else if (fact(PciFact::port_type) || function.dump.size() >= standard_config_bytes) {
            write("config", ConfigImage(function, fact(PciFact::port_type).value_or(0)).bytes());
        }
    }

    void write_bindings(PciAddress address, const std::string& folder, const ListedFunction& function) {
        const auto file_name = [&](PciText text) {
            const auto name = value_at(function.texts, text);
            return name && name->find('/') == std::string::npos && !name->starts_with('.') ? name : std::nullopt;
        };
        if (const auto driver = file_name(PciText::driver)) {
            link(folder + "/driver", "/sys/bus/pci/drivers/" + *driver);
        }
        if (const auto group = value_at(function.facts, PciFact::iommu_group)) {
            link(folder + "/iommu_group", fmt::format("/sys/kernel/iommu_groups/{}", *group));
        }
        if (const auto slot = file_name(PciText::slot)) {
            const std::string text = address.to_string();
            write_text(tree_, fmt::format("sys/bus/pci/slots/{}/address", *slot), text.substr(0, text.size() - 2));
        }
        if (auto label = value_at(function.texts, PciText::label)) {
            write_text(tree_, folder + "/label", std::move(*label));
        }
    }

    const PciListing& listing_;
    sysfs::MemoryTree& tree_;
    /// By domain and number.
    std::map<std::pair<std::uint32_t, std::uint64_t>, Bus> buses_;
    /// Those that have no bus yet.
    std::map<PciAddress, Bus> dead_bridges_;
    /// Each with its physical function, and the folder above that.
    std::map<PciAddress, std::pair<PciAddress, std::string>> virtual_functions_;
    std::vector<std::string> vmd_functions_;
};

void complete_function(const ListedFunction& listed, ObjectBuilder function) {
    set_if_unknown(function, attr::vendor_name, value_at(listed.texts, PciText::vendor_name));
    set_if_unknown(function, attr::device_name, value_at(listed.texts, PciText::device_name));
    set_if_unknown(function, attr::slot, value_at(listed.texts, PciText::slot));
    function.set(attr::part_number, value_at(listed.texts, PciText::part_number));
    function.set(attr::label_serial, value_at(listed.texts, PciText::label_serial));
    if (listed.shows_driver) {
        set_if_unknown(function, attr::driver, "");
    }
    if (!listed.facts.contains(PciFact::interface)) {
        function.unset(AttributeId::pci_interface);
    }
}

/// A card that is gone takes its `Physical Slot` with it. Its port's number is that name if it is for all the others.
void label_empty_slots(const PciListing& listing, const sysfs::Survey& survey) {
    bool is_borne_out = false;
    std::vector<std::pair<ObjectBuilder, std::string>> empty;
    for (const auto& [address, port] : listing.functions) {
        const auto bus = value_at(port.facts, PciFact::secondary_bus);
        const auto number = value_at(port.facts, PciFact::slot_number);
        if (bus <= address.bus || number <= 0U || survey.function(address) == nullptr) {
            continue;
        }
        const auto card = listing.functions.find({.domain = address.domain, .bus = static_cast<std::uint8_t>(*bus)});
        if (card == listing.functions.end()) {
            empty.emplace_back(survey.function(address)->object, std::to_string(*number));
        } else if (const auto name = value_at(card->second.texts, PciText::slot)) {
            if (*name != std::to_string(*number)) {
                return;
            }
            is_borne_out = true;
        }
    }
    for (const auto& [port, name] : empty) {
        if (is_borne_out && port.find(attr::slot) == nullptr) {
            set_if_unknown(port, attr::slot_label, name);
        }
    }
}

/// On the machine if no function shows it, and otherwise on those that do not.
void mark_unshown(const PciListing& listing, bool ListedFunction::*shown, std::string_view topic,
                  const sysfs::Survey& survey, Gaps& gaps) {
    const std::string_view reason = listing.denied ? "not root" : not_in_report;
    if (std::ranges::none_of(listing.functions, [shown](const auto& entry) { return entry.second.*shown; })) {
        gaps.add(topic, reason);
        return;
    }
    for (const auto& [address, listed] : listing.functions) {
        if (const sysfs::PciFunction* const function = survey.function(address);
            function != nullptr && !(listed.*shown)) {
            sysfs::mark_unread(function->object, topic, reason);
        }
    }
}

/// lspci does not mark its end. Past the last function, only a port that says so is known to be empty.
void mark_open_end(const PciListing& listing, const sysfs::Survey& survey, Gaps& gaps) {
    constexpr std::string_view reason = "it may be cut off";
    const PciAddress last = *listing.complete_to;
    gaps.add("pci_end", reason);
    for (const auto& [address, function] : survey.functions) {
        const std::uint64_t* const bus = function.object.find(attr::secondary_bus);
        const std::uint64_t* const lanes = function.object.find(attr::link_width);
        const auto listed = listing.functions.find(address);
        const bool vacant = (lanes != nullptr && *lanes == 0) ||
                            (listed != listing.functions.end() && listed->second.facts.contains(PciFact::vacant_port));
        const bool may_lead_on =
            bus != nullptr ? address.domain == last.domain && *bus >= last.bus
                           : address == last && value_at(listed->second.facts, PciFact::class_code) == 0x0604U;
        const bool known_empty = vacant && bus != nullptr && *bus > last.bus;
        if (may_lead_on && !known_empty) {
            sysfs::mark_unread(function.object, "pci_below", reason);
        }
        if (address == last) {
            sysfs::mark_unread(function.object, "pci_end", reason);
        }
    }
}

}  // namespace

bool shows_tree(const PciListing& listing) {
    return listing.complete_to && std::ranges::all_of(listing.functions, [](const auto& entry) {
               return entry.second.shows_buses || value_at(entry.second.facts, PciFact::class_code) != 0x0604U;
           });
}

void write_pci_files(const PciListing& listing, sysfs::MemoryTree& tree) { PciFiles(listing, tree).write_all(); }

void complete_pci(const PciListing& listing, const sysfs::Survey& survey, Gaps& gaps) {
    for (const auto& [address, listed] : listing.functions) {
        if (const sysfs::PciFunction* const function = survey.function(address)) {
            complete_function(listed, function->object);
        }
    }
    label_empty_slots(listing, survey);
    mark_unshown(listing, &ListedFunction::shows_link, "pci_link", survey, gaps);
    mark_unshown(listing, &ListedFunction::shows_config, "pci_config", survey, gaps);
    if (!shows_tree(listing)) {
        gaps.add("pci_tree");
        for (const auto& [name, bridge] : survey.host_bridges) {
            bridge.set(attr::origin, "invented");
        }
    }
    if (!listing.complete_to) {
        gaps.add("pci_rest", "it is an excerpt");
    } else if (!listing.ended) {
        mark_open_end(listing, survey, gaps);
    }
}

}  // namespace topofile::reports
