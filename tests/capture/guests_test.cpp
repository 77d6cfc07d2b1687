#include <fmt/format.h>
#include <rapidjson/document.h>

#include "base/text.hpp"
#include "capture/invented_machine.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"

// Every expected value here is what a tool printed inside the guest.
namespace topofile::test {
namespace {

std::string truth(const std::string& name, std::string_view file) {
    return read_text(fixture(fmt::format("guests/{}.truth/{}", name, file)));
}

rapidjson::Document json_truth(const std::string& name, std::string_view file) {
    rapidjson::Document document;
    document.Parse(truth(name, file).c_str());
    return document;
}

/// `cxl list` leaves out what is 0.
std::uint64_t number_in(const rapidjson::Value& object, const char* key) {
    return object.HasMember(key) ? object[key].GetUint64() : 0;
}

/// The text between `before` and the next of the characters in `ends`, or `-`.
std::string between(std::string_view line, std::string_view before, std::string_view ends) {
    const std::size_t start = line.find(before);
    if (start == line.npos) {
        return "-";
    }
    line.remove_prefix(start + before.size());
    return std::string(line.substr(0, line.find_first_of(ends)));
}

/// What lspci printed for each function, by address.
std::map<std::string, std::string> lspci_records(const std::string& name) {
    std::map<std::string, std::string> records;
    const std::string text = truth(name, "lspci-vvv.txt");
    std::string address;
    for (const std::string_view line : split(text, '\n')) {
        if (line.starts_with("0000:")) {
            address = words(line).front();
        }
        records[address].append(line).push_back('\n');
    }
    return records;
}

/// `2.5 1` for a line with `Speed 2.5GT/s, Width x1`.
std::string link_in(std::string_view record, std::string_view label) {
    const std::string line = between(record, label, "\n");
    return line.find("Speed unknown, Width x0") != line.npos
               ? "- -"
               : between(line, "Speed ", "G") + ' ' + between(line, "Width x", ", ");
}

TEST(Guests, LinksEqualLspci) {
    for (const std::string& name : guest_names()) {
        const auto records = lspci_records(name);
        ASSERT_EQ(guest(name).all(Kind::pci).size(), records.size()) << name;
        for (const auto& [address, record] : records) {
            const Object function = guest(name).at(address);
            EXPECT_EQ(spelled(function, "link_speed") + ' ' + spelled(function, "link_width"),
                      link_in(record, "LnkSta:"))
                << name << record;
            EXPECT_EQ(spelled(function, "max_link_speed") + ' ' + spelled(function, "max_link_width"),
                      link_in(record, "LnkCap:"))
                << name << record;
        }
    }
}

TEST(Guests, IdsPortTypesAcsGroupsAndDriversEqualLspci) {
    for (const std::string& name : guest_names()) {
        for (const auto& [address, record] : lspci_records(name)) {
            SCOPED_TRACE(name + record);
            const Object function = guest(name).at(address);
            EXPECT_THAT(record, HasSubstr(fmt::format("[{:04x}:{:04x}]", *function.get(attr::pci_vendor),
                                                      *function.get(attr::pci_device))));
            EXPECT_THAT(record, HasSubstr(fmt::format("[{:04x}]:", *function.get(attr::pci_class))));
            EXPECT_EQ(spelled(function, "iommu_group"), between(record, "IOMMU group: ", "\n"));
            EXPECT_EQ(function.get(attr::driver) == "" ? "-" : spelled(function, "driver"),
                      between(record, "in use: ", "\n"));

            std::string type = to_lower(trim(between(between(record, "Express (v", "\n"), ") ", "(,")));
            std::ranges::replace(type, ' ', '_');
            EXPECT_EQ(spelled(function, "port_type"), type);
            const auto acs = function.get(attr::acs_control);
            EXPECT_EQ(!acs                 ? "-"
                      : (*acs & 0x04) != 0 ? "ReqRedir+"
                                           : "ReqRedir-",
                      record.find("ACSCtl") == record.npos ? "-" : "ReqRedir" + between(record, "ReqRedir", " "));
        }
    }
}

TEST(Guests, NodesEqualNumactl) {
    for (const std::string& name : guest_names()) {
        const std::string numactl = truth(name, "numactl-H.txt");
        EXPECT_THAT(numactl, HasSubstr(fmt::format("available: {} nodes", guest(name).all(Kind::numa).size())));
        for (const Object node : guest(name).all(Kind::numa)) {
            const std::uint64_t id = *node.get(attr::id);
            const std::string cpus = fmt::format("{}", fmt::join(node.cpus().begin(), node.cpus().end(), " "));
            EXPECT_EQ(trim(between(numactl, fmt::format("node {} cpus:", id), "\n")), cpus) << name;
            EXPECT_THAT(numactl, HasSubstr(fmt::format("node {} size: {} MB", id, *node.get(attr::memory) >> 20)));
            EXPECT_THAT(numactl,
                        HasSubstr(fmt::format("{}:   {} \n", id, fmt::join(*node.get(attr::distances), "   "))));
        }
    }
}

TEST(Guests, MemoryDevicesEqualCxlList) {
    for (const std::string& name : guest_names("cxl")) {
        const rapidjson::Document memdevs = json_truth(name, "cxl-list-memdevs.json");
        ASSERT_EQ(guest(name).all(Kind::cxl_memdev).size(), memdevs.Size()) << name;
        for (const rapidjson::Value& expected : memdevs.GetArray()) {
            SCOPED_TRACE(name);
            const Object memdev = guest(name).at(expected["memdev"].GetString());
            EXPECT_EQ(spelled(*memdev.parent(), "address"), expected["host"].GetString());
            EXPECT_EQ(memdev.parent()->get(attr::cxl_type), 3U);
            EXPECT_EQ(memdev.get(attr::ram_size), number_in(expected, "ram_size"));
            EXPECT_EQ(memdev.get(attr::pmem_size), number_in(expected, "pmem_size"));
            EXPECT_EQ(parse_hex(spelled(memdev, "serial")), number_in(expected, "serial"));
            EXPECT_EQ(memdev.get(attr::firmware), expected["firmware_version"].GetString());
        }
    }
}

void expect_region(const Topology& topology, const rapidjson::Value& expected, const rapidjson::Value& dax) {
    const Object region = topology.at(expected["region"].GetString());
    EXPECT_EQ(region.get(attr::mode), expected["type"].GetString());
    EXPECT_EQ(region.get(attr::size), number_in(expected, "size"));
    EXPECT_EQ(region.get(attr::ways), number_in(expected, "interleave_ways"));
    EXPECT_EQ(region.get(attr::granularity), number_in(expected, "interleave_granularity"));
    const std::vector<Object> targets = children_of_kind(region, Kind::target);
    ASSERT_EQ(targets.size(), expected["mappings"].Size());
    for (const rapidjson::Value& mapping : expected["mappings"].GetArray()) {
        const Object target = targets.at(number_in(mapping, "position"));
        EXPECT_EQ(target.get(attr::position), number_in(mapping, "position"));
        EXPECT_EQ(target.get(attr::to), mapping["memdev"].GetString());
        EXPECT_EQ(topology.at(mapping["decoder"].GetString()).parent(), follow(target, attr::to));
    }
    EXPECT_EQ(topology.at(dax["chardev"].GetString()).parent(), region);
    EXPECT_EQ(region.get(attr::numa_node), number_in(dax, "target_node"));
    const bool online = dax["mode"] == "system-ram";
    EXPECT_EQ(region.get(attr::online), online);
    if (online) {
        EXPECT_EQ(follow_all(*find_numa(region, number_in(dax, "target_node")), attr::backed_by).size(),
                  targets.size());
    }
}

TEST(Guests, RegionsTargetsAndTheirNodesEqualCxlList) {
    for (const std::string& name : guest_names("cxl")) {
        SCOPED_TRACE(name);
        const rapidjson::Document regions = json_truth(name, "cxl-list-regions.json");
        const rapidjson::Document daxes = json_truth(name, "daxctl-list.json");
        ASSERT_EQ(guest(name).all(Kind::cxl_region).size(), regions.Size());
        ASSERT_EQ(guest(name).all(Kind::dax).size(), daxes.Size());
        for (rapidjson::SizeType index = 0; index < regions.Size(); ++index) {
            expect_region(guest(name), regions[index], daxes[index]);
        }
    }
}

TEST(Guests, ACxlNodeWithoutLocalityTakesThatOfItsCards) {
    const Topology& topology = guest("cxl-ram-switch-2way");
    EXPECT_THAT(table_of(topology, Kind::numa, "memory_kind memory_tier local_cpus locality_inferred backed_by"),
                ElementsAre("dram 0 - - -", "dram 0 - - -", "cxl 1 2-3 true pci:0000:37:00.0 pci:0000:38:00.0"));
    EXPECT_THAT(table_of(topology, Kind::dax, "numa_node locality_inferred"), ElementsAre("1 true"));
}

TEST(Guests, EachPortOfACxlSwitchHasItsRole) {
    std::vector<std::string> roles;
    for (auto above = guest("cxl-ram-switch-2way").find("37:00.0"); above->parent(); above = above->parent()) {
        roles.push_back(spelled(*above, "cxl_role"));
    }
    EXPECT_THAT(roles, ElementsAre("device", "downstream_port", "upstream_port", "root_port", "host_bridge"));
}

TEST(Guests, AWindowListsItsHostBridgesInInterleaveOrder) {
    EXPECT_THAT(table_of(guest("cxl-pmem-2way"), Kind::cxl_window, "ways routes_to"),
                ElementsAre("2 host_bridge:0000:0c host_bridge:0000:de"));
}

TEST(Guests, VirtualFunctionsAreTiedToTheirPhysicalOne) {
    const Topology& topology = guest("pcie-node");
    EXPECT_EQ(topology.at("43:00.0").get(attr::virtual_functions), 2U);
    EXPECT_EQ(topology.at("43:10.0").get(attr::physical_function), "pci:0000:43:00.0");
    EXPECT_EQ(topology.at("43:10.2").get(attr::physical_function), "pci:0000:43:00.0");
}

TEST(Guests, OfflineCpusLeaveNoObjects) {
    const Topology& topology = guest("pcie-node-cpu-offline");
    EXPECT_EQ(spelled(topology.machine(), "offline_cpus"), "10-11");
    EXPECT_EQ(topology.all(Kind::core).size(), 7U);
    EXPECT_THAT(table_of(topology, Kind::package, "cpus"), ElementsAre("0-7", "8-9,12-15"));
}

TEST(Guests, TheModulesAddUpToTheMemoryThatQemuWasGiven) {
    std::uint64_t total = 0;
    for (const Object dimm : guest("pcie-node").all(Kind::dimm)) {
        total += *dimm.get(attr::size);
    }
    EXPECT_EQ(guest("pcie-node").all(Kind::dimm).size(), 4U);
    EXPECT_EQ(total, std::uint64_t{8} << 30);
}

}  // namespace
}  // namespace topofile::test
