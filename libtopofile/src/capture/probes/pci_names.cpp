#include <cstring>
#include <fmt/format.h>

#include "capture/probes/probes.hpp"
#include "capture/source/fields.hpp"
#include "capture/source/mapped_file.hpp"

namespace topofile::sysfs {
namespace {

/// The text after the id of a vendor's line, to the end of the file; empty if there is no such vendor.
std::string_view find_vendor(std::string_view ids, std::uint64_t vendor) {
    const std::string key = fmt::format("\n{:04x} ", vendor);
    if (ids.starts_with(std::string_view(key).substr(1))) {
        return ids.substr(key.size() - 1);
    }
    const void* const found = ::memmem(ids.data(), ids.size(), key.data(), key.size());
    return found != nullptr ? ids.substr(static_cast<const char*>(found) - ids.data() + key.size()) : "";
}

/// Names the functions of one vendor, in one pass over the lines that follow the vendor's.
void name_devices(std::string_view lines, const std::multimap<std::uint64_t, ObjectBuilder>& functions) {
    while (!lines.empty()) {
        const std::string_view line = take_line(lines);
        if (!line.starts_with('\t') && !line.starts_with('#') && !trim(line).empty()) {
            return;
        }
        const auto device = line.size() > 6 && line[0] == '\t' ? parse_hex(line.substr(1, 4)) : std::nullopt;
        if (!device) {
            continue;
        }
        for (auto [function, end] = functions.equal_range(*device); function != end; ++function) {
            function->second.set(attr::device_name, trim(line.substr(5)));
        }
    }
}

/// False if the file cannot be read.
bool name_functions(const Survey& survey, const char* path) {
    const MappedFile ids(path);
    if (ids.text().empty()) {
        return false;
    }
    std::map<std::uint64_t, std::multimap<std::uint64_t, ObjectBuilder>> by_vendor;
    for (const auto& [address, function] : survey.functions) {
        const std::uint64_t* const device = function.object.find(attr::pci_device);
        if (const std::uint64_t* const vendor = function.object.find(attr::pci_vendor)) {
            by_vendor[*vendor].emplace(device != nullptr ? *device : UINT64_MAX, function.object);
        }
    }
    for (const auto& [vendor, functions] : by_vendor) {
        std::string_view lines = find_vendor(ids.text(), vendor);
        if (const std::string_view name = trim(take_line(lines)); !name.empty()) {
            for (const auto& [device, function] : functions) {
                function.set(attr::vendor_name, name);
            }
            name_devices(lines, functions);
        }
    }
    return true;
}

}  // namespace

void probe_pci_names(Survey& survey) {
    if (const std::string& chosen = survey.settings.text("pci_names.file"); !chosen.empty()) {
        if (!name_functions(survey, chosen.c_str())) {
            throw Error(ErrorCode::io, {.file = chosen}, "missing, empty or unreadable");
        }
        return;
    }
    if (!survey.functions.empty() && !name_functions(survey, system_pci_ids())) {
        mark_unread(survey.machine, "pci_names", "no pci.ids");
    }
}

}  // namespace topofile::sysfs
