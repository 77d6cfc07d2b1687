#include "capture/invented_machine.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/text.hpp"
#include "model/values.hpp"

namespace topofile::test {

InventedMachine::InventedMachine() { write("sys/devices/system/cpu", {{"online", "0-3"}, {"present", "0-3"}}); }

void InventedMachine::write(const std::string& folder, const Files& files) const {
    std::filesystem::create_directories(dir_ / folder);
    for (const auto& [name, text] : files) {
        write_bytes(fmt::format("{}/{}", folder, name), text + '\n');
    }
}

void InventedMachine::write_bytes(const std::string& path, std::string_view bytes) const { dir_.write(path, bytes); }

void InventedMachine::link(const std::string& path, const std::string& target) const {
    const std::filesystem::path link = dir_ / path;
    std::filesystem::create_directories(link.parent_path());
    std::filesystem::create_symlink((dir_ / target).lexically_relative(link.parent_path()), link);
}

void InventedMachine::remove(const std::string& path) const { std::filesystem::remove_all(dir_ / path); }

void InventedMachine::write_cpu(unsigned cpu, const std::string& path, const Files& files) const {
    write(fmt::format("sys/devices/system/cpu/cpu{}/{}", cpu, path), files);
}

void InventedMachine::add_node(unsigned id, const std::string& cpus, const std::string& distances,
                               unsigned kibibytes) const {
    write(fmt::format("sys/devices/system/node/node{}", id),
          {{"cpulist", cpus},
           {"distance", distances},
           {"meminfo", fmt::format("Node {} MemTotal: {} kB", id, kibibytes)}});
}

void InventedMachine::add_two_nodes() const {
    add_node(0, "0-1", "10 20");
    add_node(1, "2-3", "20 10");
}

std::string InventedMachine::add_pci(const std::string& path, const Files& files) const {
    std::string folder = "sys/devices/" + path;
    write(folder, files);
    link("sys/bus/pci/devices/" + path.substr(path.rfind('/') + 1), folder);
    return folder;
}

std::string InventedMachine::add_class_device(const std::string& parent, const std::string& kind,
                                              const std::string& name, const Files& files) const {
    std::string folder = fmt::format("{}/{}/{}", parent, kind, name);
    write(folder, files);
    link(folder + "/device", parent);
    link(fmt::format("sys/class/{}/{}", kind, name), folder);
    return folder;
}

Topology InventedMachine::capture(const std::map<std::string, std::string>& settings) {
    Diagnostics found;
    Topology topology = topofile::capture({.root = root(), .settings = settings}, found);
    warnings = messages(found);
    return topology;
}

ConfigSpace::ConfigSpace(unsigned port_type) : bytes_(4096, '\0') {
    // The PCI Express capability comes second, after one for power management.
    put(0x06, 0x10, 2).put(0x34, 0x40, 1).put(0x40, 0x6001, 2).put(0x60, 0x10, 2).put(0x62, port_type << 4 | 2, 2);
}

ConfigSpace& ConfigSpace::put(std::size_t offset, std::uint64_t value, std::size_t size) {
    for (std::size_t index = 0; index < size; ++index) {
        bytes_.at(offset + index) = static_cast<char>(value >> 8 * index);
    }
    return *this;
}

ConfigSpace& ConfigSpace::extend(unsigned id, const std::vector<unsigned>& words) {
    constexpr std::size_t spacing = 0x40;
    put(next_, id | (next_ + spacing) << 20, 4);
    for (std::size_t index = 0; index < words.size(); ++index) {
        put(next_ + 4 + 2 * index, words[index], 2);
    }
    next_ += spacing;
    return *this;
}

std::string spelled(Object object, std::string_view attribute) {
    if (attribute == "parent") {
        return object.parent()->selector();
    }
    const AttributeSpec* const spec = attribute_named(attribute);
    EXPECT_NE(spec, nullptr) << attribute;
    const Value* const value = object.attribute(attribute);
    return value != nullptr ? format_value(*spec, *value) : "-";
}

std::vector<std::string> table_of(const Topology& topology, Kind kind, std::string_view names) {
    std::vector<std::string> rows;
    for (const Object object : topology.all(kind)) {
        std::vector<std::string> cells;
        for (const std::string_view name : words(names)) {
            cells.push_back(spelled(object, name));
        }
        rows.push_back(fmt::format("{}", fmt::join(cells, " ")));
    }
    return rows;
}

std::vector<std::string> guest_names(std::string_view prefix) {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(fixture("guests"))) {
        if (entry.path().extension() == ".truth" && entry.path().stem().string().starts_with(prefix)) {
            names.push_back(entry.path().stem());
        }
    }
    std::sort(names.begin(), names.end());
    EXPECT_THAT(names, Not(IsEmpty()));
    return names;
}

const Topology& guest(const std::string& name) {
    static std::map<std::string, Topology> captured;
    if (!captured.contains(name)) {
        Diagnostics warnings;
        captured.emplace(name, capture({.root = fixture("guests/" + name + ".tar.xz")}, warnings));
        EXPECT_THAT(messages(warnings), IsEmpty()) << name;
    }
    return captured.at(name);
}

}  // namespace topofile::test
