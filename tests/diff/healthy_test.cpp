// Losses that look harmless, and harmless changes that look like losses.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/capture.hpp>
#include <topofile/io.hpp>

#include "diff/edits.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

Edit lacking(Kind kind) {
    Edit edit = node();
    std::ranges::for_each(gpu_node().all(kind), [&](Object each) { edit.of(each).remove(); });
    return edit;
}

TEST(HealthyNode, AContainerHidesTheInterfaces) {
    const Diff found = diff(gpu_node(), lacking(Kind::net).done());
    EXPECT_THAT(found.changes, IsEmpty());
    ASSERT_EQ(found.not_compared.size(), 1U);
    EXPECT_THAT(found.not_compared[0].message, HasSubstr("network interfaces"));
    EXPECT_THAT(faults(gpu_node(), node().remove("ib2").done()), ElementsAre("warning changed pci:0000:34:00.0"));
}

TEST(HealthyNode, ButItUnbindsNoDriver) {
    const Topology golden = node().set("34:00.0", attr::driver, "mlx5_core").done();
    Edit edit(golden);
    std::ranges::for_each(golden.all(Kind::net), [&](Object each) { edit.of(each).remove(); });
    EXPECT_THAT(faults(golden, edit.set("34:00.0", attr::driver, "").done()),
                ElementsAre("error changed pci:0000:34:00.0"));
}

TEST(HealthyNode, DrmNodesComeWithTheirModule) {
    const Topology early = lacking(Kind::drm).done();
    EXPECT_THAT(faults(gpu_node(), early), IsEmpty());
    EXPECT_THAT(faults(early, gpu_node()), IsEmpty());
}

TEST(HealthyNode, AnIscsiDiskComesAndGoesAndHidesNoLocalOne) {
    const auto disk = [](std::uint64_t gibibytes, std::string_view transport) {
        Edit edit = node();
        edit.set("machine", attr::reader_version, 1U);
        const ObjectBuilder block = edit.at("machine").add(Kind::block);
        block.set(attr::name, "sda");
        block.set(attr::size, gibibytes << 30);
        block.set(attr::transport, transport.empty() ? std::nullopt : std::optional(transport));
        return edit.done();
    };

    EXPECT_THAT(faults(gpu_node(), disk(1, "iscsi")), IsEmpty());
    EXPECT_THAT(faults(disk(1, "iscsi"), gpu_node()), IsEmpty());
    EXPECT_THAT(faults(disk(1, "iscsi"), disk(2, "iscsi")), IsEmpty());
    EXPECT_THAT(faults(disk(1, "fc"), gpu_node()), ElementsAre("warning removed sda"));
    EXPECT_THAT(faults(disk(1, ""), disk(1, "iscsi")), ElementsAre("error removed sda"));
}

TEST(HealthyNode, ACopyOfSysfsWithoutThePciBusHasLostNoCard) {
    Edit edit = lacking(Kind::host_bridge);
    edit.at("machine").add(Kind::block).set(attr::name, "nvme0n1");
    const Topology copy = edit.done();
    for (const Diff& found : {diff(gpu_node(), copy), diff(copy, gpu_node())}) {
        EXPECT_THAT(found.changes, IsEmpty());
        ASSERT_EQ(found.not_compared.size(), 1U);
        EXPECT_THAT(found.not_compared[0].message, StartsWith("not compared: PCI devices, absent from"));
        EXPECT_FALSE(found.matches(Severity::warning));
    }
}

TEST(HealthyNode, NoProbeThatIsOffMakesAChange) {
    Diagnostics dropped;
    for (const std::string guest : {"pcie-node", "cxl-ram-switch-4way"}) {
        const std::filesystem::path root = fixture("guests/" + guest + ".tar.xz");
        const Topology golden = open(root);
        for (const ProbeSetting& setting : probe_settings()) {
            if (setting.type == ProbeSetting::Type::on_off) {
                const Topology partial = capture({.root = root, .settings = {{setting.name, "off"}}}, dropped);
                EXPECT_THAT(faults(golden, partial), IsEmpty()) << guest << ' ' << setting.name;
                EXPECT_THAT(faults(partial, golden), IsEmpty()) << guest << ' ' << setting.name;
            }
        }
    }
}

TEST(HealthyNode, AProbeThatIsOffHidesOnlyItsOwn) {
    Edit edit = node();
    edit.at("34:00.0").add(Kind::cxi).set(attr::name, "cxi0");
    const Topology golden = edit.done();
    const auto without = [&](std::string_view probe) {
        Edit later = node();
        later.at("machine").add(Kind::unread).set(attr::topic, probe);
        return faults(golden, later.done());
    };
    EXPECT_THAT(without("net"), IsEmpty());
    EXPECT_THAT(without("accel"), ElementsAre("error changed pci:0000:34:00.0"));
}

/// A Grace Hopper superchip: nodes 1 to 3 are the GPU's.
Topology grace(std::string_view first, std::string_view second) {
    return machine_with(
        fmt::format(R"(<numa id="0" cpus="0" memory="500000000000"/><numa id="1" cpus="" {}/><numa id="2" cpus="" {}/>
        <numa id="3" cpus="" memory="0"/><cpu id="0"/>
        <host_bridge domain="9" bus="0"><pci address="0009:01:00.0" pci_class="0x0302" pci_vendor="0x10de"/></host_bridge>)",
                    first, second),
        R"(source="sysfs" architecture="aarch64")");
}

TEST(HealthyNode, AGraceHopperGpusNodeEmptiesWhenIdleAndUnderMig) {
    constexpr std::string_view empty = R"(memory="0")";
    const Topology busy = grace(R"(memory="96000000000" memory_kind="gpu" backed_by="pci:0009:01:00.0")", empty);
    const Topology idle = grace(R"(memory="0" memory_kind="gpu" backed_by="pci:0009:01:00.0")", empty);
    const Topology mig = grace(empty, R"(memory="48000000000" memory_kind="dram")");
    for (const Topology& one : {busy, idle, mig}) {
        for (const Topology& other : {busy, idle, mig}) {
            EXPECT_THAT(faults(one, other), IsEmpty());
        }
    }
    EXPECT_THAT(faults(busy, Edit(idle).set("numa:1", attr::gpu_memory_state, "online_failed").done()),
                ElementsAre("error changed numa:1"));
    EXPECT_TRUE(accept_changes(busy, idle) == busy);
    EXPECT_THAT(faults(busy, Edit(busy).set("numa:1", attr::memory, 80'000'000'000).done()),
                ElementsAre("error changed numa:1"));
}

TEST(HiddenLoss, AnOfflineCoreIsNotPutDownToTheCgroup) {
    const auto with = [](std::string_view cpus, std::string_view offline, std::string_view second_core) {
        return machine_with(
            fmt::format(R"(<unread topic="disallowed"/><cgroup allowed_cpus="{0}"/><numa id="0" cpus="{0}"/>
            <core id="0" cpus="0"><cpu id="0"/></core>{1})",
                        cpus, second_core),
            fmt::format(R"(source="hwloc" {})", offline));
    };
    const Topology golden = with("0-1", "", R"(<core id="1" cpus="1"><cpu id="1"/></core>)");
    EXPECT_THAT(faults(golden, with("0", R"(offline_cpus="1")", "")), ElementsAre("error removed core:1"));
    EXPECT_THAT(faults(golden, with("0", "", "")), IsEmpty());
}

/// An hwloc file from a cgroup that allows the odd CPUs. Each package has two.
Topology in_cgroup(unsigned packages) {
    std::string inside;
    for (unsigned package = 0; package < packages; ++package) {
        inside += fmt::format(
            R"(<object type="Package" os_index="{0}" cpuset="{1:#x}" complete_cpuset="{2:#x}"><object type="Core" os_index="1" cpuset="{1:#x}" complete_cpuset="{1:#x}">
            <object type="PU" os_index="{3}" cpuset="{1:#x}" complete_cpuset="{1:#x}"/></object></object>)",
            package, 2U << 2 * package, 3U << 2 * package, 2 * package + 1);
    }
    const unsigned complete = (1U << 2 * packages) - 1;
    Diagnostics dropped;
    return parse(
        fmt::format(
            R"(<topology version="2.0"><object type="Machine" cpuset="{0:#x}" complete_cpuset="{1:#x}"><info name="LinuxCgroup" value="/job"/>
        <object type="NUMANode" os_index="0" cpuset="{0:#x}"/>{2}</object></topology>)",
            complete & 0xaaU, complete, inside),
        "job.xml", dropped);
}

TEST(HiddenLoss, ASocketThatHwlocDoesNotEvenCountAsHiddenIsLost) {
    EXPECT_THAT(faults(in_cgroup(3), in_cgroup(2)), ElementsAre("error removed package:2"));
}

TEST(HiddenLoss, ACappedPortIsAnErrorEvenWhileItsGpuIdles) {
    const Topology idle = node().train("33:00.0", 2.5, 16).done();
    EXPECT_THAT(faults(idle, Edit(idle).set("32:00.0", attr::max_link_speed, 16).done()),
                ElementsAre("error changed pci:0000:33:00.0"));
    EXPECT_THAT(faults(idle, Edit(idle).set("33:00.0", attr::max_link_speed, 2.5).done()),
                ElementsAre("warning changed pci:0000:33:00.0"));
}

TEST(HiddenLoss, AGpusSpeedIsAFaultWhereIdlingCannotExplainIt) {
    const auto verdict = [](std::uint64_t device, double speed, std::optional<std::uint64_t> state) {
        const auto at = [&](double trained) {
            Edit edit = node()
                            .set("33:00.0", attr::pci_device, device)
                            .set("33:00.0", attr::device_name, "A card")
                            .train("33:00.0", trained, 16);
            return state ? edit.set("33:00.0", attr::performance_state, *state).done() : edit.done();
        };
        EXPECT_THAT(faults(at(speed), at(32)), IsEmpty());
        return faults(at(32), at(speed));
    };
    constexpr std::uint64_t h100 = 0x2330;
    constexpr std::uint64_t rtx_pro_6000 = 0x2bb5;
    // The P-state is a counter, which only `check` judges.
    for (const std::optional<std::uint64_t> state : {std::optional<std::uint64_t>(), {0}, {2}, {8}}) {
        EXPECT_THAT(verdict(h100, 8, state), ElementsAre("warning changed pci:0000:33:00.0"));
        EXPECT_THAT(verdict(h100, 2.5, state), IsEmpty());
        EXPECT_THAT(verdict(rtx_pro_6000, 8, state), IsEmpty());
        EXPECT_THAT(verdict(rtx_pro_6000, 2.5, state), IsEmpty());
    }
}

TEST(HiddenLoss, SleepExcusesLostLanesUnlessVfioHoldsTheGpu) {
    const auto asleep = [](std::string_view driver) {
        return node()
            .train("33:00.0", 32, 8)
            .set("33:00.0", attr::suspended, true)
            .set("33:00.0", attr::driver, driver)
            .done();
    };
    EXPECT_THAT(faults(gpu_node(), asleep("amdgpu")), Not(Contains(StartsWith("error"))));
    EXPECT_THAT(faults(gpu_node(), asleep("vfio-pci")), Contains("error changed pci:0000:33:00.0"));
}

TEST(HiddenLoss, APortThatDoesNotAnswerIsAFaultEvenIfItWasDown) {
    const Topology sick = node().set("mlx5_2/1", attr::state, "unresponsive").done();
    EXPECT_THAT(faults(gpu_node(), sick), ElementsAre("error changed pci:0000:34:00.0"));
    EXPECT_THAT(faults(node().set("mlx5_2/1", attr::state, "down").done(), sick),
                ElementsAre("warning changed pci:0000:34:00.0"));
}

TEST(HiddenLoss, ModulesGoBySlotAndByBankWhereSlotsRepeat) {
    const auto module = [](std::string_view bank, std::string_view slot) {
        return fmt::format(R"(<dimm size="1073741824" bank="{}" slot="{}"/>)", bank, slot);
    };
    const std::string kept = module("P0", "A1") + module("CHANNEL A", "DIMM 0");
    const Topology golden = machine_with(module("P0", "B1") + module("P1", "A1") + module("CHANNEL B", "DIMM 0") +
                                         module("NODE 1", "Not Specified") + kept);
    const Diff found = diff(golden, machine_with(kept));
    EXPECT_THAT(faults(found),
                testing::UnorderedElementsAre("error removed slot:B1", "error removed slot:P1/A1",
                                              "error removed slot:CHANNEL B/DIMM 0", "error removed slot:NODE 1"));
    for (const Change& change : found.changes) {
        EXPECT_EQ("slot:" + change.location.slot, change.object);
        EXPECT_THAT(change.message, HasSubstr(change.location.slot));
        EXPECT_THAT(faults(golden, machine_with(kept), {.ignore = {change.object}}), testing::SizeIs(3));
    }
}

TEST(HiddenLoss, PackagesThatShareAnIdAreToldApartByTheirCpus) {
    const auto with = [](const std::vector<unsigned>& cpus) {
        std::string packages;
        for (const unsigned cpu : cpus) {
            packages += fmt::format(
                R"(<package id="0" cpus="{0}"><core id="0" cpus="{0}"><cpu id="{0}"/></core></package>)", cpu);
        }
        return machine_with(packages);
    };
    EXPECT_THAT(report(with({0, 1, 2, 3}), with({0, 2, 3})),
                AllOf(HasSubstr("package:1"), HasSubstr("(CPU 1)"), HasSubstr("1 error")));
}

TEST(HiddenLoss, LosingTheOnlyCoreWithTwoThreadsIsNoChangeOfSmt) {
    const std::string small = R"(<core id="0" cpus="0"><cpu id="0"/></core>)";
    EXPECT_THAT(faults(machine_with(small + R"(<core id="1" cpus="1-2"><cpu id="1"/><cpu id="2"/></core>)"),
                       machine_with(small)),
                ElementsAre("error removed core:1"));
}

TEST(HiddenLoss, ACappedPortShowsAgainstAFileThatHasNoLimits) {
    Diagnostics dropped;
    const Topology golden = parse(serialize(gpu_node(), {.format = Format::nccl}, dropped), "nccl.xml", dropped);
    EXPECT_THAT(faults(golden, node().train("33:00.0", 2.5, 16).done()), IsEmpty());
    EXPECT_THAT(faults(golden, node().train("33:00.0", 16, 16).set("32:00.0", attr::max_link_speed, 16).done()),
                ElementsAre("error changed pci:0000:33:00.0"));
}

}  // namespace
}  // namespace topofile::test
