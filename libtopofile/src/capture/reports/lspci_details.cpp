#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "capture/reports/lspci_lines.hpp"

namespace topofile::reports {
namespace {

enum class Notation : std::uint8_t { decimal, hex, speed };

/// A number that follows `label` in the line that starts with `line`.
struct Figure {
    std::string_view line;
    std::string_view label;
    PciFact fact{};
    Notation notation = Notation::decimal;
    std::uint64_t most = UINT16_MAX;
    /// The line may lack it.
    bool optional = false;
};

// clang-format off
constexpr auto figures = std::to_array<Figure>({
    {"NUMA node:", ":", PciFact::numa_node},
    {"NUMANode:", ":", PciFact::numa_node},
    {"IOMMU group:", ":", PciFact::iommu_group, Notation::decimal, UINT32_MAX},
    {"IOMMUGroup:", ":", PciFact::iommu_group, Notation::decimal, UINT32_MAX},
    {"Rev:", ":", PciFact::revision, Notation::hex, 0xff},
    {"ProgIf:", ":", PciFact::interface, Notation::hex, 0xff},
    {"Flags:", "NUMA node ", PciFact::numa_node, Notation::decimal, UINT16_MAX, true},
    {"Flags:", "IOMMU group ", PciFact::iommu_group, Notation::decimal, UINT32_MAX, true},
    {"Bus: primary=", "secondary=", PciFact::secondary_bus, Notation::hex, 0xff},
    {"Bus: primary=", "subordinate=", PciFact::subordinate_bus, Notation::hex, 0xff},
    {"Slot #", "#", PciFact::slot_number, Notation::decimal, UINT16_MAX, true},
    {"LnkCap:", "Speed ", PciFact::max_speed, Notation::speed, 1'000'000},
    {"LnkCap:", "Width x", PciFact::max_width, Notation::decimal, 63},
    {"LnkSta:", "Speed ", PciFact::speed, Notation::speed, 1'000'000},
    {"LnkSta:", "Width x", PciFact::width, Notation::decimal, 63},
    {"LnkCtl2:", "Target Link Speed: ", PciFact::target_speed, Notation::speed, 1'000'000, true},
    {"MaxPayload ", "MaxPayload ", PciFact::max_payload},
    {"MaxPayload ", "MaxReadReq ", PciFact::max_read_request},
    {"Initial VFs:", "Total VFs:", PciFact::total_vfs},
    {"Initial VFs:", "Number of VFs:", PciFact::vfs},
    {"VF offset:", ":", PciFact::vf_offset},
    {"VF offset:", "stride:", PciFact::vf_stride},
});

/// A register whose bits are printed as `Name+` or `Name-`, from bit 0.
struct Register {
    std::string_view line;
    PciFact fact{};
    std::string_view bits;
};
constexpr auto registers = std::to_array<Register>({
    {"ACSCtl:", PciFact::acs_control, "SrcValid TransBlk ReqRedir CmpltRedir UpstreamFwd EgressCtrl DirectTrans"},
    {"CXLCap:", PciFact::cxl_device, "Cache IO Mem"},
    {"RlxdOrd", PciFact::relaxed_ordering, "RlxdOrd"},
});

struct NamedText {
    std::string_view name;
    PciText text{};
};
constexpr auto named_texts = std::to_array<NamedText>({
    {"DeviceName", PciText::label}, {"Physical Slot", PciText::slot}, {"PhySlot", PciText::slot},
    {"Kernel driver in use", PciText::driver}, {"Driver", PciText::driver},
    {"[PN] Part number", PciText::part_number}, {"[SN] Serial number", PciText::label_serial},
});

/// By the code of the PCI Express capability.
constexpr auto express_types = std::to_array<std::string_view>({
    "Endpoint", "Legacy Endpoint", "", "", "Root Port", "Upstream Port", "Downstream Port",
    "PCI-Express to PCI/PCI-X Bridge", "PCI/PCI-X to PCI-Express Bridge", "Root Complex Integrated Endpoint",
    "Root Complex Event Collector"});
// clang-format on

std::optional<std::uint64_t> parse_figure(std::string_view word, Notation notation) {
    if (notation != Notation::speed) {
        return notation == Notation::hex ? parse_hex(word) : parse_unsigned(word);
    }
    if (word == "unknown") {
        return 0;
    }
    // Before 3.0, lspci wrote Gb/s.
    const auto speed =
        word.ends_with("GT/s") || word.ends_with("Gb/s") ? parse_real(word.substr(0, word.size() - 4)) : std::nullopt;
    return speed > 0 && speed < 1e3 ? std::optional<std::uint64_t>(std::llround(*speed * 1000)) : std::nullopt;
}

void read_figure(const Figure& figure, const Line& line, Scanner& scanner, ListedFunction& function) {
    const std::string_view word = word_after(line.text, figure.label);
    // No function ends with its link or its buses, so a number at the very end of these has lost digits.
    const bool never_last =
        figure.line.starts_with("Lnk") || figure.line.starts_with("Bus") || holds(figure.line, "VF");
    if (line.open && never_last && word.end() == line.text.end()) {
        return;
    }
    if (const auto value = parse_figure(word, figure.notation); value && *value <= figure.most) {
        function.facts.emplace(figure.fact, *value);
    } else if (!figure.optional) {
        scanner.warn_garbled(line, "a number after " + in_quotes(figure.label == ":" ? figure.line : figure.label));
    }
}

void read_register(const Register& wanted, const Line& line, Scanner& scanner, ListedFunction& function) {
    std::uint64_t value = 0;
    std::uint64_t bit = 1;
    for (const std::string_view name : words(wanted.bits)) {
        const std::string_view sign = word_after(line.text, name);
        if (sign != "+" && sign != "-") {
            scanner.warn_garbled(line, std::string(name) + " with + or -");
            return;
        }
        value |= sign == "+" ? bit : 0;
        bit <<= 1;
    }
    function.facts.emplace(wanted.fact, value);
}

/// `capability` is what follows `Capabilities: [100 v1]`.
void read_capability(std::string_view capability, ListedFunction& function) {
    if (capability.starts_with("Express ")) {
        const std::string_view type =
            capability.substr(capability.starts_with("Express (v") ? std::min<std::size_t>(13, capability.size()) : 8);
        const auto* const known =
            row_where(express_types, [type](std::string_view name) { return !name.empty() && type.starts_with(name); });
        if (known != nullptr) {
            function.facts.emplace(PciFact::port_type, known - express_types.data());
        }
    } else if (capability.starts_with("Device Serial Number ")) {
        std::string digits(word_after(capability, "Number "));
        std::erase(digits, '-');
        if (const auto serial = parse_hex(digits); serial && digits.size() == 16) {
            function.facts.emplace(PciFact::serial, *serial);
        }
    } else if (capability.starts_with("Subsystem:")) {
        read_subsystem(pair_of(capability).value, pci_ids(), function);
    } else if (holds(capability, "Vendor=1e98 ID=0003") || holds(capability, "Vendor=1e98 ID=0007")) {
        function.facts.emplace(PciFact::cxl_port, 1);
    }
}

}  // namespace

void read_detail(const Line& line, Scanner& scanner, ListedFunction& function) {
    for (const Figure& figure : figures) {
        if (line.text.starts_with(figure.line)) {
            read_figure(figure, line, scanner, function);
        }
    }
    for (const Register& wanted : registers) {
        if (line.text.starts_with(wanted.line)) {
            read_register(wanted, line, scanner, function);
        }
    }
    const auto [name, value] = pair_of(line.text);
    if (const NamedText* const text = row_with(named_texts, &NamedText::name, name);
        text != nullptr && !value.empty()) {
        function.texts.emplace(text->text, value);
    } else if (name == "Subsystem") {
        read_subsystem(value, pci_ids(), function);
    } else if (name == "Capabilities") {
        read_capability(trim(value.substr(value.find(']') + 1)), function);
    } else if (name == "LnkCtl" && holds(value, ";")) {
        const std::string_view states = value.substr(0, value.find(';'));
        function.facts.emplace(PciFact::aspm, (holds(states, "L0s") ? 1 : 0) | (holds(states, "L1") ? 2 : 0));
    } else if (holds(line.text, "Memory at <unassigned>") || holds(line.text, "Memory at <ignored>")) {
        function.bars.push_back(0);
    } else if (holds(line.text, "Memory at ") && line.text.ends_with(']')) {
        if (const auto size = parse_bytes(word_after(line.text.substr(0, line.text.size() - 1), "[size="))) {
            function.bars.push_back(*size);
        }
    } else if (name == "SltSta" && holds(value, "PresDet-")) {
        function.facts.emplace(PciFact::vacant_port, 1);
    } else if (line.text.starts_with("!!! Unknown header type 7f")) {
        function.facts.emplace(PciFact::dead, 1);
    }
}

bool read_dump_line(std::string_view line, ListedFunction& function) {
    constexpr std::size_t bytes_in_line = 16;
    const auto [offset, rest] = pair_of(line);
    if (parse_hex(offset) != function.dump.size() || function.dump.size() == extended_config_bytes) {
        return false;
    }
    std::array<std::uint8_t, bytes_in_line> bytes{};
    const char* next = rest.data();
    const char* const end = next + rest.size();
    for (std::uint8_t& byte : bytes) {
        const char* const digits = std::find_if(next, end, [](char c) { return c != ' '; });
        next = std::from_chars(digits, end, byte, 16).ptr;
        if (next - digits != 2) {
            return false;
        }
    }
    function.dump.append(bytes.begin(), next == end ? bytes.end() : bytes.begin());
    return next == end;
}

}  // namespace topofile::reports
