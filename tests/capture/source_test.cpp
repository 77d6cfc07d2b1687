#include <fmt/format.h>
#include <random>
#include <sys/stat.h>
#include <topofile/io.hpp>

#include "base/archive.hpp"
#include "capture/inputs.hpp"
#include "capture/invented_machine.hpp"
#include "capture/source/snapshot.hpp"

namespace topofile::test {
namespace {

std::string as_is(std::string_view path) { return std::string(path); }

TEST(Source, AFolderAndItsArchivesGiveOneTopology) {
    InventedMachine machine;
    machine.add_two_nodes();
    machine.add_class_device(machine.add_pci("pci0000:00/0000:00:01.0"), "net", "eth0");
    std::filesystem::create_hard_link(machine.root() / "sys/devices/system/cpu/online", machine.root() / "copy");
    const TempDir out;
    const Outcome packed =
        shell(fmt::format("tar -cf flat.tar -C '{0}' copy sys && tar -czf dot.tgz -C '{0}' . && "
                          "tar -cf top.tar -C '{0}' --transform 's,^,a/b/,S' sys && mkdir up && tar -xf top.tar -C up",
                          machine.root().string()),
              out.path());
    ASSERT_EQ(packed.status, 0) << packed.err;
    const Topology expected = machine.capture();
    EXPECT_TRUE(expected.find("eth0"));
    for (const char* const name : {"flat.tar", "dot.tgz", "top.tar", "up"}) {
        EXPECT_TRUE(open(out / name) == expected) << name;
    }
}

TEST(Source, NoLinkLeadsOutsideTheRoot) {
    const TempDir outside;
    const std::filesystem::path file = outside.write("id/product_name", "outside\n");
    for (const std::filesystem::path& target : {file, "../../../../../../../../../../.." / file.relative_path()}) {
        InventedMachine machine;
        machine.write("proc/sys/kernel", {});
        machine.write("sys/class/dmi", {});
        std::filesystem::create_symlink(target, machine.root() / "proc/sys/kernel/hostname");
        std::filesystem::create_symlink(target.parent_path(), machine.root() / "sys/class/dmi/id");
        EXPECT_THAT(table_of(machine.capture(), Kind::machine, "host_name model"), ElementsAre("- -"));

        machine.write_bytes(file.relative_path(), "inside\n");
        EXPECT_THAT(table_of(machine.capture(), Kind::machine, "host_name model"), ElementsAre("inside inside"));
    }
}

TEST(Source, LinkLoopsAndPipesAreUnknown) {
    InventedMachine machine;
    machine.link("proc/sys/kernel/hostname", "proc/sys/kernel/hostname");
    machine.link("sys/class/net", "sys/class/net/again");
    ASSERT_EQ(::mkfifo((machine.root() / "proc/sys/kernel/osrelease").c_str(), 0600), 0);
    EXPECT_THAT(table_of(machine.capture(), Kind::machine, "host_name kernel_release"), ElementsAre("- -"));
}

TEST(Source, AnArchiveMemberCannotClimbOutOfIt) {
    sysfs::Snapshot archive(false);
    archive.add_file("top/sys/devices/system/cpu/online", "0");
    archive.add_file("top/../top/proc/sys/kernel/osrelease", "climbed");
    archive.add_file("secret", "above the root");
    archive.add_link("top/proc/sys/kernel/hostname", "../../../../secret");
    Diagnostics warnings;
    EXPECT_THAT(
        table_of(capture_archive(archive.to_tar(as_is), "a.tar", warnings), Kind::machine, "host_name kernel_release"),
        ElementsAre("- -"));
}

TEST(Source, AListLongerThanAPageIsReadWhole) {
    CpuSet even;
    for (std::uint32_t cpu = 0; cpu < 3000; cpu += 2) {
        even.add(cpu);
    }
    InventedMachine machine;
    machine.write("sys/devices/system/cpu", {{"online", even.to_string()}});
    EXPECT_EQ(machine.capture().machine().cpus(), even);
}

TEST(Source, WhatIsNoMachineIsRefusedByName) {
    const TempDir dir;
    EXPECT_EQ(error_of([&] { std::ignore = open(dir.path()); }),
              dir.path().string() + ": not a copy of sysfs: found no folder called sys in it, and no report");
    dir.write("sys/class/net/version", "");
    dir.write("sys/devices/system/version", "");
    EXPECT_THAT(error_of([&] { std::ignore = open(dir / "sys"); }), HasSubstr("this is sysfs itself"));
    EXPECT_THAT(error_of([&] { std::ignore = open(dir.path()); }),
                EndsWith(": found no online CPU in sys/devices/system/cpu"));
}

TEST(Source, ATopologyFileAsRootIsSentToConvert) {
    Diagnostics warnings;
    EXPECT_THAT(error_of([&] { std::ignore = capture({.root = fixture("gpu-node.xml")}, warnings); }),
                AllOf(HasSubstr("gpu-node.xml: not a tar archive"), HasSubstr("topofile convert")));
}

TEST(Source, AFolderOrArchiveOfSeveralMachinesIsNotTakenForTheFirst) {
    const TempDir dir;
    dir.write("rack/a/sys/devices/system/cpu/online", "0");
    dir.write("rack/logs/boot.txt", "");
    EXPECT_EQ(open(dir.path()).machine().cpus().size(), 1U);
    dir.write("rack/b/sys/devices/system/cpu/online", "0-1");
    ASSERT_EQ(shell("tar -cf rack.tar rack", dir.path()).status, 0);
    for (const char* const name : {"rack", "rack.tar"}) {
        EXPECT_THAT(error_of([&] { std::ignore = open(dir / name); }),
                    AllOf(HasSubstr("more than one machine"), HasSubstr("rack/a and "), HasSubstr("rack/b;")));
    }
}

TEST(Probes, OneThatIsOffIsRecordedWithThoseThatNeedIt) {
    InventedMachine machine;
    machine.add_class_device(machine.add_pci("pci0000:00/0000:00:01.0"), "net", "eth0");
    const Topology topology = machine.capture({{"pci", "OFF"}});
    EXPECT_FALSE(topology.find("eth0"));
    EXPECT_THAT(table_of(topology, Kind::pci, "address"), IsEmpty());
    EXPECT_THAT(table_of(topology, Kind::unread, "topic reason"),
                testing::UnorderedElementsAre("pci probe off", "pci_names needs the pci probe",
                                              "cxl needs the pci probe", "net needs the pci probe",
                                              "rdma needs the pci probe", "block needs the pci probe",
                                              "gpu needs the pci probe", "accel needs the pci probe"));
}

TEST(Probes, EachCanBeOffWithoutUpsettingTheOthers) {
    Diagnostics warnings;
    const TempDir dir;
    const auto small = dir.write(
        "small.tar",
        capture_in_detail({.root = fixture("guests/cxl-ram-1way.tar.xz"), .snapshot = true}, warnings).snapshot);
    for (const ProbeSetting& setting : probe_settings()) {
        if (setting.name.find('.') == std::string::npos && setting.fallback == "on") {
            const Topology topology = capture({.root = small, .settings = {{setting.name, "off"}}}, warnings);
            EXPECT_THAT(table_of(topology, Kind::unread, "topic"), Contains(setting.name));
            EXPECT_THAT(messages(std::exchange(warnings, {})), IsEmpty()) << setting.name;
        }
    }
}

TEST(Probes, OneThatFailsDoesNotTakeTheCaptureDown) {
    InventedMachine machine;
    machine.add_class_device(machine.add_pci("pci0000:00/0000:00:01.0"), "net", "eth0");
    const Topology topology = machine.capture({{"pci_names.file", "/no/such/pci.ids"}});
    EXPECT_TRUE(topology.find("eth0"));
    EXPECT_THAT(table_of(topology, Kind::unread, "topic reason"), ElementsAre("pci_names probe failed"));
    EXPECT_THAT(machine.warnings, ElementsAre(HasSubstr("the pci_names probe failed: /no/such/pci.ids")));
}

TEST(Probes, ABadSettingIsRefusedByName) {
    InventedMachine machine;
    EXPECT_EQ(error_of([&] {
                  machine.capture({{"pci.woke", "on"}});
              }),
              R"(unknown probe setting "pci.woke"; did you mean "pci.wake"?)");
    EXPECT_EQ(error_of([&] {
                  machine.capture({{"pci", "maybe"}});
              }),
              R"(probe setting pci: expected on or off, found "maybe")");
}

/// A copy of the files in which about one in `odds` is deleted, emptied, cut, garbled or swapped for another.
std::string damaged(const std::vector<TarMember>& members, std::mt19937& random, unsigned odds) {
    const std::vector<std::string> nonsense{
        "-1\n", "0\n", "18446744073709551615\n", "0-65536\n", "0xffffffff\n", "\n", "\xff\x01<&\n"};
    sysfs::Snapshot copy(false);
    for (TarMember member : members) {
        const auto harm = random() % odds == 0 ? random() % 6 : 6;
        if (harm == 0 || member.type == TarMember::Type::folder) {
            continue;
        }
        if (harm == 1) {
            member.content = member.type == TarMember::Type::file ? "" : ".";
        } else if (harm == 2) {
            member.content.resize((member.content.size() + 1) / 2);
        } else if (harm == 3 && !member.content.empty()) {
            member.content[random() % member.content.size()] = static_cast<char>(1 + random() % 255);
        } else if (harm == 4) {
            member.content = nonsense[random() % nonsense.size()];
        } else if (const TarMember& other = members[random() % members.size()];
                   harm == 5 && other.type == member.type) {
            member.content = other.content;
        }
        if (member.type == TarMember::Type::file) {
            copy.add_file(member.path, member.content);
        } else {
            copy.add_link(member.path, member.content);
        }
    }
    return copy.to_tar(as_is);
}

void expect_valid_or_refused(const std::string& archive) {
    Diagnostics warnings;
    std::optional<Topology> topology;
    const std::string error = error_of([&] { topology = capture_archive(archive, "damaged.tar", warnings); });
    if (!topology) {
        EXPECT_EQ(error, "damaged.tar: found no online CPU in sys/devices/system/cpu");
        return;
    }
    EXPECT_THAT(messages(warnings), Not(Contains(HasSubstr("probe failed"))));
    const TempDir dir;
    save(*topology, dir / "out.xml", {}, warnings);
    for (const Diagnostic& finding : validate(dir / "out.xml")) {
        EXPECT_NE(finding.severity, Severity::error) << finding.message;
    }
    EXPECT_TRUE(open(dir / "out.xml") == *topology);
}

TEST(Source, AFunctionThatLiesBelowItselfIsWrittenOnce) {
    sysfs::Snapshot tree(false);
    tree.add_file("sys/devices/system/cpu/online", "0\n");
    tree.add_file("sys/devices/system/cpu/cpu0/topology/core_id", "0\n");
    tree.add_file("sys/devices/pci0000:00/0000:00:01.0/0000:01:00.0/class", "0x020000\n");
    tree.add_link("sys/bus/pci/devices/0000:00:01.0", "../../../devices/pci0000:00/0000:00:01.0/0000:01:00.0");
    Diagnostics warnings;
    EXPECT_EQ(capture_archive(tree.to_tar(as_is), "damaged.tar", warnings).all(Kind::pci).size(), 1U);
}

TEST(Source, ADamagedTreeGivesAValidTopologyOrAClearError) {
    for (const char* const name : {"pcie-node", "cxl-ram-switch-2way", "cxl-pmem-2way-online"}) {
        Diagnostics warnings;
        const CaptureOptions options{.root = fixture(fmt::format("guests/{}.tar.xz", name)), .snapshot = true};
        std::vector<TarMember> members;
        read_tar(capture_in_detail(options, warnings).snapshot, name,
                 {.member_bytes = SIZE_MAX, .total_bytes = SIZE_MAX, .members = SIZE_MAX},
                 [&members](TarMember&& member) { members.push_back(std::move(member)); });
        for (unsigned seed = 0; seed < 30; ++seed) {
            SCOPED_TRACE(fmt::format("{}, seed {}", name, seed));
            std::mt19937 random(seed);
            expect_valid_or_refused(damaged(members, random, 2 + seed % 30));
        }
    }
}

}  // namespace
}  // namespace topofile::test
