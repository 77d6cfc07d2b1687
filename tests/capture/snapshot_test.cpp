#include <fmt/format.h>
#include <topofile/io.hpp>

#include "base/text.hpp"
#include "capture/inputs.hpp"
#include "capture/invented_machine.hpp"
#include "model/values.hpp"

namespace topofile::test {
namespace {

CaptureResult snapshot_of(const std::filesystem::path& root, bool anonymous,
                          const std::map<std::string, std::string>& settings = {}) {
    Diagnostics warnings;
    return capture_in_detail({.root = root, .settings = settings, .anonymize = anonymous, .snapshot = true}, warnings);
}

std::string xml_of(const Topology& topology) {
    Diagnostics losses;
    return serialize(topology, {}, losses);
}

void expect_replay(const CaptureResult& result) {
    Diagnostics warnings;
    EXPECT_EQ(xml_of(capture_archive(result.snapshot, "snapshot.tar", warnings)), xml_of(result.topology));
}

/// The anonymous file and snapshot, together.
std::string anonymous_bytes(const std::filesystem::path& root) {
    const CaptureResult result = snapshot_of(root, true);
    expect_replay(result);
    return xml_of(result.topology) + result.snapshot;
}

TEST(Snapshot, ReplaysToTheSameTopology) {
    for (const std::string& name : guest_names("cxl")) {
        expect_replay(snapshot_of(fixture("guests/" + name + ".tar.xz"), false));
    }
    expect_replay(snapshot_of(made_node(), false));
}

TEST(Snapshot, RemembersWhichProbesWereOff) {
    expect_replay(snapshot_of(fixture("guests/pcie-node.tar.xz"), false, {{"cache", "off"}, {"pci.config", "off"}}));
}

TEST(Snapshot, RemembersWhatWasDenied) {
    InventedMachine machine;
    machine.write("sys/class/dmi/id", {{"sys_vendor", "Example"}});
    machine.write_bytes("topofile-snapshot.txt",
                        "denied sys/class/dmi/id/product_serial\nsetting from_the_future on\n");
    const CaptureResult result = snapshot_of(machine.root(), false);
    EXPECT_THAT(table_of(result.topology, Kind::unread, "topic reason"), ElementsAre("serials not root"));
    expect_replay(result);
}

TEST(Snapshot, GnuTarUnpacksItsLongPathsAndLinks) {
    const CaptureResult result = snapshot_of(fixture("guests/pcie-node.tar.xz"), false);
    const TempDir dir;
    dir.write("snapshot.tar", result.snapshot);
    const Outcome unpacked = shell("tar -xf snapshot.tar && find . | awk 'length > 102' | grep -q .", dir.path());
    EXPECT_EQ(unpacked.status, 0);
    EXPECT_EQ(unpacked.err, "");
    EXPECT_TRUE(open(dir.path()) == result.topology);
}

TEST(Anonymize, NothingThatTheTableCallsIdentifyingIsLeft) {
    for (const auto& root :
         {made_node(), fixture("guests/pcie-node.tar.xz"), fixture("guests/cxl-pmem-2way-online.tar.xz")}) {
        const std::string bytes = anonymous_bytes(root);
        const Topology original = open(root);
        std::size_t secrets = 0;
        for (const Object object : original.objects()) {
            for (const Slot& slot : slots_of(object)) {
                // A short one, such as a LID, can be part of any other number.
                if (spec_of(slot.id).identifying && std::get<std::string>(slot.value).size() > 5) {
                    EXPECT_EQ(bytes.find(std::get<std::string>(slot.value)), bytes.npos)
                        << root << spec_of(slot.id).name;
                    ++secrets;
                }
            }
        }
        EXPECT_GT(secrets, 3U);
    }
}

TEST(Anonymize, FilesThatMixSecretsWithFactsKeepOnlyTheFacts) {
    InventedMachine machine;
    const std::string card = machine.add_pci("pci0000:00/0000:00:01.0");
    machine.write_bytes(card + "/config",
                        ConfigSpace(6).extend(0x03, {0x4553, 0x5243, 0x5445, 0x2121}).extend(0x0d, {0, 0x1d}).bytes());
    machine.write("proc", {{"cpuinfo", "processor\t: 0\nmodel name\t: Fast\n\nSerial\t: SECRET"},
                           {"hwloc-nofile-info", "HostName: SECRET\nOSRelease: 6.1"},
                           {"driver/nvidia/gpus/0000:00:01.0/information", "Model: H100\nGPU UUID: SECRET"},
                           {"mounts", "SECRET:/home /home nfs rw 0 0\nnone /cg cgroup2 rw 0 0"},
                           {"self/cgroup", "0::/SECRET"}});
    machine.write("cg/SECRET", {{"cpuset.cpus.effective", "1-2"}});
    machine.write("sys/devices/virtual/kfd/kfd/topology/nodes/1",
                  {{"properties", "simd_count 4\nlocation_id 8\nhive_id SECRET"}});
    EXPECT_THAT(snapshot_of(machine.root(), false).snapshot, HasSubstr("SECRET!!"));
    EXPECT_THAT(anonymous_bytes(machine.root()),
                AllOf(Not(HasSubstr("SECRET")), HasSubstr(R"(model="H100")"), HasSubstr(R"(allowed_cpus="1-2")"),
                      HasSubstr(R"(acs_control="0x001d")")));
}

TEST(Anonymize, AnInterfaceNamedAfterItsMacIsRenamed) {
    InventedMachine machine;
    const std::string card = machine.add_pci("pci0000:00/0000:00:01.0");
    machine.add_class_device(card, "net", "enx020000a1b2c3");
    machine.add_class_device(card, "net", "enx020000a1b2c4");
    machine.add_class_device("sys/devices/virtual", "net", "enx020000a1b2c3.100");
    EXPECT_THAT(anonymous_bytes(machine.root()),
                AllOf(Not(HasSubstr("a1b2c")), HasSubstr("\"enx0\""), HasSubstr("\"enx1\"")));
}

TEST(Anonymize, AFolderNamedByUuidIsRenamed) {
    InventedMachine machine;
    const std::string bus = "sys/devices/LNXSYSTM:00/VMBUS:01/";
    machine.add_class_device(bus + "020000a1-b2c3-0200-00a1-b2c3020000a1", "net", "eth0");
    machine.add_class_device(machine.add_pci("VMBUS:01/47505500-0001-0000-3130-444531b2c3ff/pci0001:00/0001:00:00.0"),
                             "net", "eth1");
    EXPECT_THAT(anonymous_bytes(machine.root()),
                AllOf(Not(HasSubstr("b2c3")), HasSubstr("\"eth0\""), HasSubstr("\"eth1\"")));
}

TEST(Anonymize, ImportedTextGoesAndTheHardwareStays) {
    const Topology original = machine_with(R"(
        <info name="Owner" value="SECRET"/><userdata name="SECRET" value="1"/><misc name="SECRET" subtype="SECRET"/>
        <package cpus="0" model="Fast" alias="SECRET" label="SECRET"><cpu id="0"/></package>)");
    EXPECT_THAT(xml_of(anonymize(original)), AllOf(Not(HasSubstr("SECRET")), HasSubstr(R"(model="Fast")")));
}

TEST(Anonymize, WhatANewerVersionWroteGoes) {
    Diagnostics warnings;
    const Topology original =
        parse(R"(<topofile version="1.9"><machine rack="SECRET"><owner id="SECRET"/></machine></topofile>)", "new.xml",
              warnings);
    EXPECT_THAT(xml_of(original), HasSubstr("SECRET"));
    EXPECT_THAT(xml_of(anonymize(original)), Not(HasSubstr("SECRET")));
}

}  // namespace
}  // namespace topofile::test
