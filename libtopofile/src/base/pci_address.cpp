#include <fmt/format.h>
#include <topofile/pci_address.hpp>

#include "base/text.hpp"

namespace topofile {
namespace {

/// Takes the hex field after the last `separator` off the end of `text`; all of it if there is no separator.
std::optional<std::uint64_t> take_field(std::string_view& text, char separator, std::uint64_t most) {
    const std::size_t at = text.rfind(separator);
    const std::string_view field = text.substr(at + 1);
    text = text.substr(0, at == std::string_view::npos ? 0 : at);
    const auto value = field.find_first_of("xX") == std::string_view::npos ? parse_hex(field) : std::nullopt;
    return value && *value <= most ? value : std::nullopt;
}

}  // namespace

std::optional<PciAddress> PciAddress::parse(std::string_view text) {
    if (text.starts_with(':')) {
        return std::nullopt;
    }
    const auto function = take_field(text, '.', 7);
    const auto device = take_field(text, ':', 0x1f);
    const auto bus = take_field(text, ':', 0xff);
    const auto domain = text.empty() ? std::optional<std::uint64_t>(0) : take_field(text, ':', UINT32_MAX);
    if (!function || !device || !bus || !domain || !text.empty()) {
        return std::nullopt;
    }
    return PciAddress{static_cast<std::uint32_t>(*domain), static_cast<std::uint8_t>(*bus),
                      static_cast<std::uint8_t>(*device), static_cast<std::uint8_t>(*function)};
}

std::string PciAddress::to_string() const {
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
}

}  // namespace topofile
