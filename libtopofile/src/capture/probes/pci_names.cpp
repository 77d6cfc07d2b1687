#include <array>
#include <cstring>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.hpp"
#include "capture/probes/probes.hpp"
#include "capture/source/fields.hpp"

namespace topofile::sysfs {
namespace {

/// Where Debian, Red Hat and SUSE keep it.
constexpr std::array<const char*, 3> system_files{"/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids",
                                                  "/usr/share/pci.ids"};

/// Mapped, because copying its megabyte would take longer than the lookups.
class MappedFile {
public:
    explicit MappedFile(const char* path) {
        const FileDescriptor file(::open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
        struct stat status {};
        if (file && ::fstat(file.get(), &status) == 0) {
            size_ = static_cast<std::size_t>(status.st_size);
            start_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
        }
    }
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;
    ~MappedFile() {
        if (start_ != MAP_FAILED) {
            ::munmap(start_, size_);
        }
    }

    /// Empty if it could not be read.
    [[nodiscard]] std::string_view text() const {
        return start_ != MAP_FAILED ? std::string_view(static_cast<const char*>(start_), size_) : std::string_view();
    }

private:
    void* start_ = MAP_FAILED;
    std::size_t size_ = 0;
};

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
    for (const char* const path : system_files) {
        if (survey.functions.empty() || name_functions(survey, path)) {
            return;
        }
    }
    mark_unread(survey.machine, "pci_names", "no pci.ids");
}

}  // namespace topofile::sysfs
