#include <fmt/format.h>

#include "base/text.hpp"
#include "capture/reports/lspci_lines.hpp"
#include "capture/source/dir.hpp"

namespace topofile::reports {
namespace {

void learn(ListedFunction& function, PciFact fact, std::optional<std::uint64_t> value) {
    if (value) {
        function.facts.emplace(fact, *value);
    }
}

std::optional<std::uint64_t> hex_digits(std::string_view text, std::size_t count) {
    return text.size() == count && !holds(to_lower(text), "x") ? parse_hex(text) : std::nullopt;
}

/// `Name [1a2b]` as `-nn` prints it, or the bare `1a2b` of `-n`. The number is `size` letters long.
struct Numbered {
    std::string_view name;
    std::string_view number;
};

Numbered split_number(std::string_view text, std::size_t size) {
    const bool bracketed = text.size() >= size + 2 && text.ends_with(']') && text[text.size() - size - 2] == '[';
    const std::string_view number = bracketed ? text.substr(text.size() - size - 1, size) : text;
    const bool sound = number.size() == size && hex_digits(number.substr(0, 4), 4) &&
                       (size == 4 || (number[4] == ':' && hex_digits(number.substr(5), 4)));
    return sound ? Numbered{trim(text.substr(0, bracketed ? text.size() - size - 2 : 0)), number} : Numbered{text, ""};
}

Numbered split_ids(std::string_view product, ListedFunction& function, PciFact vendor, PciFact device) {
    const Numbered parts = split_number(product, 9);
    if (!parts.number.empty()) {
        learn(function, vendor, parse_hex(parts.number.substr(0, 4)));
        learn(function, device, parse_hex(parts.number.substr(5)));
    }
    return parts;
}

/// `"Class" "Vendor" "Device" -r01 -p02 "Subvendor" "Subdevice"`
Heading read_quoted_heading(std::string_view text, ListedFunction& function) {
    const std::vector<std::string_view> parts = split(text, '"');
    if (parts.size() < 7) {
        return {.class_text = std::string(parts.size() > 2 ? parts[1] : "")};
    }
    learn(function, PciFact::revision, hex_digits(word_after(parts[6], "-r"), 2));
    learn(function, PciFact::interface, hex_digits(word_after(parts[6], "-p"), 2));
    if (parts.size() > 10) {
        split_ids(joined_product(parts[7], parts[9]), function, PciFact::subvendor, PciFact::subdevice);
    }
    return {.class_text = std::string(parts[1]), .product = joined_product(parts[3], parts[5])};
}

void read_dumped_header(ListedFunction& function) {
    constexpr std::size_t header_bytes = 0x40;
    const auto at = [&](std::size_t offset, std::size_t size) {
        return sysfs::little_endian(function.dump, offset, size);
    };
    if (at(0, 8) == UINT64_MAX) {
        learn(function, PciFact::dead, 1);
    }
    if (function.dump.size() < header_bytes || at(0, 8) == UINT64_MAX) {
        return;
    }
    // A virtual function has all ones for its ids.
    if (at(0, 2) != UINT16_MAX) {
        learn(function, PciFact::vendor, at(0x00, 2));
        learn(function, PciFact::device, at(0x02, 2));
    }
    learn(function, PciFact::revision, at(0x08, 1));
    learn(function, PciFact::interface, at(0x09, 1));
    learn(function, PciFact::class_code, at(0x0a, 2));
    if ((*at(0x0e, 1) & 0x7f) == 0) {
        learn(function, PciFact::subvendor, at(0x2c, 2));
        learn(function, PciFact::subdevice, at(0x2e, 2));
    } else {
        learn(function, PciFact::secondary_bus, at(0x19, 1));
        learn(function, PciFact::subordinate_bus, at(0x1a, 1));
    }
}

}  // namespace

Heading read_heading(std::string_view text, ListedFunction& function) {
    if (text.starts_with('"')) {
        return read_quoted_heading(text, function);
    }
    const auto [class_text, rest] = pair_of(text);
    learn(function, PciFact::revision, hex_digits(word_after(rest, "(rev "), 2));
    learn(function, PciFact::interface, hex_digits(word_after(rest, "(prog-if "), 2));
    const std::string_view product = trim(rest.substr(0, std::min(rest.find("(rev "), rest.find("(prog-if "))));
    return {.class_text = std::string(class_text), .product = std::string(product)};
}

std::string joined_product(std::string_view vendor, std::string_view device) {
    const Numbered maker = split_number(vendor, 4);
    const Numbered model = split_number(device, 4);
    return maker.number.empty() || model.number.empty()
               ? fmt::format("{} {}", maker.name, model.name)
               : fmt::format("{} {} [{}:{}]", maker.name, model.name, maker.number, model.number);
}

void settle_ids(const Heading& heading, PciIds& ids, ListedFunction& function) {
    const std::string_view class_text = heading.class_text;
    const Numbered sort = split_number(class_text.starts_with("Class ") ? class_text.substr(6) : class_text, 4);
    learn(function, PciFact::class_code, parse_hex(sort.number));
    const Numbered product = split_ids(heading.product, function, PciFact::vendor, PciFact::device);
    read_dumped_header(function);

    if (!function.facts.contains(PciFact::class_code)) {
        learn(function, PciFact::class_code, ids.class_named(sort.name));
    }
    const PciIds::Product named = ids.product_named(product.name);
    learn(function, PciFact::vendor, named.vendor);
    learn(function, PciFact::device, named.device);
    if (!named.vendor_name.empty()) {
        function.texts.emplace(PciText::vendor_name, named.vendor_name);
    }
    if (!named.device_name.empty() && named.device_name != "Device") {
        function.texts.emplace(PciText::device_name, named.device_name);
    }
}

void read_subsystem(std::string_view product, PciIds& ids, ListedFunction& function) {
    if (split_ids(product, function, PciFact::subvendor, PciFact::subdevice).number.empty()) {
        const PciIds::Product named = ids.product_named(product);
        learn(function, PciFact::subvendor, named.vendor);
        // For a subsystem without a name, lspci may print the device's, so only a number counts.
        learn(function, PciFact::subdevice, named.device_name.empty() ? named.device : std::nullopt);
    }
}

}  // namespace topofile::reports
