#pragma once
#include <cstdint>
#include <filesystem>
#include <gmock/gmock.h>
#include <map>
#include <string>
#include <topofile/capture.hpp>

#include "model/attributes.hpp"
#include "support/support.hpp"

namespace topofile::test {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// File names, and their text without the last newline.
using Files = std::map<std::string, std::string>;

/// A sysfs tree on disk, for hardware that no guest has. It starts with CPUs 0 to 3, and nothing known about them.
class InventedMachine {
public:
    InventedMachine();

    void write(const std::string& folder, const Files& files) const;
    void write_bytes(const std::string& path, std::string_view bytes) const;
    /// `target` is a path from the root. The link is relative, as in sysfs.
    void link(const std::string& path, const std::string& target) const;
    void remove(const std::string& path) const;

    /// `path` lies below `sys/devices/system/cpu/cpuN`.
    void write_cpu(unsigned cpu, const std::string& path, const Files& files) const;
    void add_node(unsigned id, const std::string& cpus, const std::string& distances, unsigned kibibytes = 1024) const;
    /// Nodes 0 and 1, with two CPUs each.
    void add_two_nodes() const;
    /// `path` lies below `sys/devices` and ends in the address. These two return the folder.
    std::string add_pci(const std::string& path, const Files& files = {}) const;
    std::string add_class_device(const std::string& parent, const std::string& kind, const std::string& name,
                                 const Files& files = {}) const;

    /// Replaces `warnings`.
    Topology capture(const std::map<std::string, std::string>& settings = {});
    [[nodiscard]] const std::filesystem::path& root() const { return dir_.path(); }

    std::vector<std::string> warnings;

private:
    TempDir dir_;
};

/// The configuration space of a PCI Express function.
class ConfigSpace {
public:
    explicit ConfigSpace(unsigned port_type);

    ConfigSpace& put(std::size_t offset, std::uint64_t value, std::size_t size);
    /// Appends an extended capability, whose bytes from offset 4 on are these 16-bit words.
    ConfigSpace& extend(unsigned id, const std::vector<unsigned>& words);
    [[nodiscard]] const std::string& bytes() const { return bytes_; }

private:
    std::string bytes_;
    std::size_t next_ = 0x100;
};

/// One attribute as a file spells it, or `-` where it is unknown. `parent` gives the parent's selector.
[[nodiscard]] std::string spelled(Object object, std::string_view attribute);
/// For each object of a kind, the attributes in the list `names`, with a blank between them.
[[nodiscard]] std::vector<std::string> table_of(const Topology& topology, Kind kind, std::string_view names);
/// The names in the `fixtures/guests` folder that start with `prefix`.
[[nodiscard]] std::vector<std::string> guest_names(std::string_view prefix = "");
/// Captured once, and with no warning.
[[nodiscard]] const Topology& guest(const std::string& name);

}  // namespace topofile::test
