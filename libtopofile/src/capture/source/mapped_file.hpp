#pragma once
#include <cstddef>
#include <string_view>

namespace topofile::sysfs {

/// Mapped, because copying the megabyte of pci.ids would take longer than the lookups.
class MappedFile {
public:
    explicit MappedFile(const char* path);
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;
    ~MappedFile();

    /// Empty if it could not be read.
    [[nodiscard]] std::string_view text() const { return {static_cast<const char*>(start_), size_}; }

private:
    void* start_ = nullptr;
    std::size_t size_ = 0;
};

/// The path of this system's pci.ids; empty if it has none.
[[nodiscard]] const char* system_pci_ids();

}  // namespace topofile::sysfs
