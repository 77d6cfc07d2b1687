// Updating a golden topology.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/capture.hpp>
#include <topofile/io.hpp>

#include "diff/edits.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Planted {
    std::function<void(Edit&)> plant;
    DiffOptions options;

    [[nodiscard]] Topology in_node() const {
        Edit edit = node();
        plant(edit);
        return edit.done();
    }
};

std::vector<Planted> faults_with_rules_that_hide_them() {
    return {
        {[](Edit& edit) { edit.train("33:00.0", 32, 8); }, {.ignore = {"gpu"}}},
        {[](Edit& edit) { edit.train("34:00.0", 32, 8); }, {.ignore_attributes = {"nic.link_width"}}},
        {[](Edit& edit) { edit.train("34:00.0", 16, 16); }, {.severities = {{"link_speed", std::nullopt}}}},
        {[](Edit& edit) { edit.remove("34:00.0"); }, {.ignore = {"mlx5_2"}}},
        {[](Edit& edit) { edit.remove("32:00.0"); }, {.ignore = {"gpu"}}},
        {[](Edit& edit) { edit.remove("31:00.0"); }, {.ignore = {"31:00.0"}}},
        {[](Edit& edit) { edit.plug("34:00.0", "72:03.0"); }, {.ignore = {"nic"}}},
        {[](Edit& edit) { edit.set("34:00.0", attr::pci_device, 0x1017); }, {.ignore = {"nic:2"}}},
        {[](Edit& edit) { edit.take_offline(CpuSet(5, 5) | CpuSet(197, 197)); },
         {.ignore_attributes = {"offline_cpus"}}},
        {[](Edit& edit) {
             edit.take_offline({192, 383});
         },
         {.ignore_attributes = {"cpus"}}},
        {[](Edit& edit) { edit.set("numa:1", attr::memory, std::uint64_t{320} << 30); },
         {.memory_tolerance = {.fraction = 0.2}}},
    };
}

TEST(Accept, WithoutOptionsItGivesTheInput) {
    for (const Planted& fault : faults_with_rules_that_hide_them()) {
        const Topology input = Edit(fault.in_node()).other_host().shift_buses(3).done();
        EXPECT_TRUE(accept_changes(gpu_node(), input) == input) << report(gpu_node(), input);
    }
}

TEST(Accept, WhatTheOptionsHideIsStillAFaultAfterwards) {
    for (const std::uint64_t shift : {0, 3}) {
        for (const Planted& fault : faults_with_rules_that_hide_them()) {
            const Topology input =
                Edit(fault.in_node()).set("machine", attr::bios_version, "9.9").shift_buses(shift).done();
            SCOPED_TRACE(report(gpu_node(), input));
            ASSERT_THAT(faults(gpu_node(), input, fault.options), ElementsAre("warning changed machine"));
            const Topology updated = accept_changes(gpu_node(), input, fault.options);
            EXPECT_THAT(faults(updated, input), ElementsAre(testing::StartsWith("error")));
            EXPECT_THAT(faults(updated, node().set("machine", attr::bios_version, "9.9").done()), IsEmpty());
        }
    }
}

TEST(Accept, AnIgnoredAdditionStaysOut) {
    const Topology smaller = node().remove("34:00.0").take_offline(CpuSet(5, 5) | CpuSet(197, 197)).done();
    const Topology updated =
        accept_changes(smaller, gpu_node(), {.ignore = {"nic"}, .ignore_attributes = {"offline_cpus"}});
    EXPECT_TRUE(updated == smaller) << report(smaller, updated, {.strict = true});
}

TEST(Accept, AKeptDeviceKeepsItsNameFromTheNextOne) {
    const Topology input = node().remove("74:00.0").set("mlx5_7", attr::name, "mlx5_6").done();
    const Topology updated = accept_changes(gpu_node(), input, {.ignore = {"mlx5_6"}});
    EXPECT_EQ(updated.at("mlx5_6").parent()->selector(), "pci:0000:74:00.0");
    EXPECT_EQ(updated.at("mlx5_7").parent()->selector(), "pci:0000:84:00.0");
}

TEST(Accept, WhatAProbeDidNotReadStays) {
    Diagnostics dropped;
    for (const std::string guest : {"pcie-node", "cxl-ram-switch-4way"}) {
        const std::filesystem::path root = fixture("guests/" + guest + ".tar.xz");
        const Topology golden = open(root);
        for (const ProbeSetting& setting : probe_settings()) {
            if (setting.type == ProbeSetting::Type::on_off) {
                const Topology updated =
                    accept_changes(golden, capture({.root = root, .settings = {{setting.name, "off"}}}, dropped));
                EXPECT_EQ(report(updated, golden, {.strict = true}), "match: no changes\n")
                    << guest << ' ' << setting.name;
                EXPECT_EQ(updated.objects().size(), golden.objects().size()) << guest << ' ' << setting.name;
            }
        }
    }
}

TEST(Accept, AnAnonymisedInputTakesTheSerialNumbersOut) {
    EXPECT_TRUE(accept_changes(gpu_node(), anonymize(gpu_node())) == anonymize(gpu_node()));
}

TEST(Accept, ItRefusesWhatCannotBeKept) {
    // The ignored NIC's address now belongs to a drive.
    const Topology input = node().remove("34:00.0").plug("35:00.0", "32:01.0").done();
    EXPECT_THAT(error_of([&] { std::ignore = accept_changes(gpu_node(), input, {.ignore = {"nic"}}); }),
                HasSubstr("0000:34:00.0 appears twice"));
    Diagnostics dropped;
    const Topology flat = parse(serialize(gpu_node(), {.format = Format::nccl}, dropped), "nccl.xml", dropped);
    EXPECT_THAT(error_of([&] { std::ignore = accept_changes(gpu_node(), flat); }), HasSubstr("no real PCI tree"));
}

TEST(Accept, OneNcclFileUpdatesAnother) {
    const auto as_nccl = [](const Topology& topology) {
        Diagnostics dropped;
        return parse(serialize(topology, {.format = Format::nccl}, dropped), "nccl.xml", dropped);
    };
    const Topology golden = as_nccl(gpu_node());
    const Topology input = as_nccl(node().remove("33:00.0").plug("34:00.0", "72:03.0").done());
    EXPECT_TRUE(accept_changes(golden, input) == input);
    EXPECT_THAT(faults(accept_changes(golden, input, {.ignore = {"nic"}}), input),
                ElementsAre("error moved pci:0000:34:00.0"));
}

TEST(Accept, AKeptCoreSharesItsCacheAgain) {
    Diagnostics dropped;
    const Topology golden = load("synthetic:package:1 l2:2 core:2 pu:1", dropped);
    const Topology updated = accept_changes(golden, Edit(golden).take_offline({1, 1}).done(), {.ignore = {"core:1"}});
    EXPECT_TRUE(updated == golden) << report(golden, updated, {.strict = true});
}

TEST(Accept, ACopyOfSysfsWithoutThePciBusChangesNoCard) {
    Edit edit = node();
    std::ranges::for_each(gpu_node().all(Kind::host_bridge), [&](Object each) { edit.of(each).remove(); });
    edit.at("machine").add(Kind::rdma).set(attr::name, "mlx5_0");
    EXPECT_TRUE(accept_changes(gpu_node(), edit.done()) == gpu_node());
}

}  // namespace
}  // namespace topofile::test
