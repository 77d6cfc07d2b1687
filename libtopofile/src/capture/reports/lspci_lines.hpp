#pragma once
#include <string_view>

#include "capture/reports/pci_ids.hpp"
#include "capture/reports/scanner.hpp"

/// What single lines of lspci's output say of a function. A fact that is known already stays as it is.
namespace topofile::reports {

/// A function's first line, or the lines of `lspci -vmm` that stand for it.
struct Heading {
    std::string class_text;
    /// The vendor and the device, as lspci prints them together.
    std::string product;
};

/// What follows the address, in the usual form or that of `-m`. Takes the revision and the interface into `function`.
[[nodiscard]] Heading read_heading(std::string_view text, ListedFunction& function);
/// Takes the ids from the heading's numbers, or else from the dump, or else from the heading's names.
void settle_ids(const Heading& heading, PciIds& ids, ListedFunction& function);
/// Joins the vendor and the device that `-m` prints apart.
[[nodiscard]] std::string joined_product(std::string_view vendor, std::string_view device);
void read_subsystem(std::string_view product, PciIds& ids, ListedFunction& function);

/// A line of `-v` to `-vvv`.
void read_detail(const Line& line, Scanner& scanner, ListedFunction& function);
/// False unless the line is the next one of the function's hex dump.
bool read_dump_line(std::string_view line, ListedFunction& function);

}  // namespace topofile::reports
