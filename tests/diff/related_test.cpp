#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/patch.hpp>
#include <topofile/render.hpp>

#include "diff/edits.hpp"
#include "support/h100_node.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

Topology nics_with_firmware(unsigned count, std::string_view firmware) {
    std::string functions;
    for (unsigned index = 0; index < count; ++index) {
        functions += fmt::format(
            R"(<pci address="00:{0:02x}.0" pci_class="0x0207"><rdma name="mlx5_{0}" firmware="{1}"/></pci>)", index,
            firmware);
    }
    return machine_with(fmt::format(R"(<host_bridge domain="0" bus="0">{}</host_bridge>)", functions));
}

TEST(Related, EachOfManyLikeChangesIsListedAndMarked) {
    for (const unsigned count : {8U, 9U, 20U}) {
        const Topology golden = nics_with_firmware(count, "1.0");
        const Topology later = nics_with_firmware(count, "2.0; likewise x");
        const Diff found = diff(golden, later);
        ASSERT_EQ(found.changes.size(), 1U);
        const auto is_function = [](const Related& other) { return other.object.starts_with("pci:"); };
        EXPECT_EQ(std::ranges::count_if(found.changes[0].related, is_function), count - 1);

        Diagnostics warnings;
        const std::string picture =
            render(later, {.format = PictureFormat::text, .golden = golden, .changes = found.changes}, warnings);
        unsigned marks = 0;
        for (std::size_t at = 0; (at = picture.find("Changed", at + 1)) != std::string::npos;) {
            ++marks;
        }
        EXPECT_EQ(marks, count);
    }
}

TEST(Related, ALostSwitchListsItsCards) {
    const Diff found = diff(gpu_node(), node().remove("31:00.0").done());
    ASSERT_EQ(found.changes.size(), 1U);
    EXPECT_THAT(found.changes[0].related,
                ElementsAre(Field(&Related::object, "pci:0000:33:00.0"), Field(&Related::object, "pci:0000:34:00.0"),
                            Field(&Related::object, "pci:0000:35:00.0")));
}

TEST(Location, TheSerialOfALostPartIsGivenOnlyForTheSameMachine) {
    const Topology golden = node().set("34:00.0", attr::slot, "SLOT 7").set("34:00.0", attr::serial, "N1").done();
    const PartLocation same = diff(golden, Edit(golden).remove("34:00.0").done()).changes.at(0).location;
    EXPECT_EQ(same.slot + ' ' + same.serial, "SLOT 7 N1");
    const PartLocation sibling =
        diff(golden, Edit(golden).other_host().remove("34:00.0").done()).changes.at(0).location;
    EXPECT_EQ(sibling.slot + ' ' + sibling.serial, "SLOT 7 ");
}

TEST(Partners, HoldThroughRenumbering) {
    const Topology later = node().remove("34:00.0").shift_buses(3).done();
    const Diff found = diff(gpu_node(), later);
    EXPECT_EQ(found.partners.at(gpu_node().at("33:00.0").index()), later.at("36:00.0"));
    EXPECT_EQ(found.partners.at(gpu_node().at("34:00.0").index()), std::nullopt);
}

TEST(Ignore, TakesAnyExpression) {
    const Topology narrow = node().train("33:00.0", 32, 8).done();
    for (const std::string selector :
         {"gpu:0-2", "gpu[model~H100]", "numa:1.gpu", "gpu[link_width=16]", "gpu - gpu:0"}) {
        EXPECT_THAT(faults(gpu_node(), narrow, {.ignore = {selector}}), IsEmpty()) << selector;
    }
    EXPECT_THAT(faults(gpu_node(), narrow, {.ignore = {"gpu:0-1"}}), Contains(HasSubstr("33:00.0")));
}

TEST(Ignore, NumbersMeanTheGoldenSidesObjects) {
    // Without the first, the narrow GPU is the other side's gpu:1.
    const Topology later = node().remove("13:00.0").train("33:00.0", 32, 8).done();
    EXPECT_THAT(faults(gpu_node(), later, {.ignore = {"gpu:0-1"}}), ElementsAre(HasSubstr("33:00.0")));
}

TEST(OlderReader, WhatItNeverLookedForIsOnlyInTheSummary) {
    const Topology older = node().set("machine", attr::reader_version, 0U).done();
    Edit edit = node();
    edit.set("machine", attr::reader_version, 1U);
    const Topology bare = Edit(older).set("machine", attr::reader_version, 1U).done();
    edit.at("34:00.0").add(Kind::accel).set(attr::since_reader, 1U);
    const Topology richer = edit.done();
    const std::string summary = "match: no changes; one side is from a release that did not look for accel\n";
    EXPECT_EQ(report(older, richer, {.strict = true}), summary);
    EXPECT_EQ(report(richer, older, {.strict = true}), summary);
    EXPECT_THAT(faults(richer, bare), ElementsAre("error changed pci:0000:34:00.0"));
}

TEST(Ignore, AFilterDoesNotHideTheFaultThatItDescribes) {
    const Topology narrow = node().train("33:00.0", 32, 8).done();
    for (const std::string selector : {"gpu[link_width<16]", "gpu except gpu[link_width=16]"}) {
        EXPECT_THAT(faults(gpu_node(), narrow, {.ignore = {selector}}), ElementsAre(HasSubstr("33:00.0"))) << selector;
    }
}

TEST(Related, ALostModuleIsDrawnAsRemoved) {
    const auto with = [](std::string_view modules, unsigned gibibytes) {
        return machine_with(fmt::format(R"(<numa id="0" cpus="0" memory="{}"/><core cpus="0"><cpu id="0"/></core>{})",
                                        std::uint64_t{gibibytes} << 30, modules));
    };
    const Topology golden = with(R"(<dimm slot="A1" size="8589934592"/><dimm slot="A2" size="8589934592"/>)", 16);
    const Topology later = with(R"(<dimm slot="A1" size="8589934592"/>)", 8);
    Diagnostics warnings;
    EXPECT_THAT(render(later, {.format = PictureFormat::text, .golden = golden, .changes = diff(golden, later).changes},
                       warnings),
                HasSubstr("Removed"));
}

TEST(Kinds, TheLossOfAnyAttachedKindIsReported) {
    for (const KindSpec& spec : kind_table()) {
        if (kinds::attached.contains(spec.kind)) {
            const auto holders = {"34:00.0", "mlx5_2", "ib2", "numa:0"};
            const auto* const holder = std::ranges::find_if(
                holders, [&](const char* name) { return spec.parents.contains(gpu_node().at(name).kind()); });
            ASSERT_NE(holder, holders.end()) << spec.name;
            Edit edit = node();
            const ObjectBuilder added = edit.at(*holder).add(spec.kind);
            if (spec.kind == Kind::port) {
                added.set(attr::id, 9U);
            } else if (spec.kind == Kind::compute) {
                added.set(attr::runtime, "rsmi");
            } else if (spec.kind == Kind::device) {
                added.set(attr::subtype, "DMA");
            }
            EXPECT_THAT(diff(edit.done(), gpu_node()).changes, testing::SizeIs(1)) << spec.name;
        }
    }
}

TEST(Sleep, ThePortDoesNotSpeakForACardThatWasLeftAsleep) {
    Edit edit = node();
    edit.train("34:00.0", 2.5, 1).set("34:00.0", attr::suspended, true);
    edit.at("34:00.0").unset(attr::link_width.id);
    edit.at("34:00.0").unset(attr::link_speed.id);
    EXPECT_THAT(faults(gpu_node(), edit.done()), IsEmpty());
}

TEST(OlderReader, ASleepingCardsLinkIsOnlyInTheSummaryAndKeepsPatchesFitting) {
    const auto with = [](std::string_view link, std::string_view unread, std::string_view machine) {
        return machine_with(
            fmt::format(
                R"(<host_bridge domain="0" bus="0"><pci address="00:01.0" pci_class="0x0302" suspended="true" {}>
            <unread topic="pci_config" reason="suspended"/>{}</pci></host_bridge>)",
                link, unread),
            machine, "1.0");
    };
    constexpr std::string_view unread = R"(<unread topic="pci_link" reason="suspended"/>)";
    const Topology older = with("", unread, R"(source="sysfs")");
    const Topology newer =
        Edit(with(R"(link_width="16")", "", R"(source="sysfs")")).set("machine", attr::reader_version, 1U).done();
    EXPECT_EQ(report(older, newer, {.strict = true}),
              "match: no changes; one side is from a release that did not look for link_width\n");
    const Topology renamed = with("", unread, R"(source="sysfs" host_name="n2")");
    EXPECT_TRUE(apply_patch(newer, make_patch(older, renamed), "stored.patch") == renamed);
}

TEST(StoredPatch, FitsWhatALaterReaderMakesOfTheSameMachine) {
    const auto read_by = [](unsigned minor, std::string_view host) {
        Diagnostics warnings;
        return parse(
            fmt::format(
                R"(<topofile version="1.{0}"><machine source="sysfs" reader_version="{0}" host_name="{1}"/></topofile>)",
                minor, host),
            "node.xml", warnings);
    };
    const std::string patch = make_patch(read_by(1, "n1"), read_by(1, "n2"));
    EXPECT_TRUE(apply_patch(read_by(2, "n1"), patch, "stored.patch") == read_by(1, "n2"));
}

TEST(DiffReason, NamesEveryLostModuleOfANode) {
    const Topology short_node = h100_node({{"CPU0_DIMM_A1"},
                                           {"CPU0_DIMM_B1"},
                                           {"CPU0_DIMM_C1"},
                                           {"CPU0_DIMM_D1"},
                                           {"CPU0_DIMM_E1"},
                                           {"<numa id=\"0\"", "memory", "68719476736"}});
    EXPECT_THAT(format_report(diff(h100_node(), short_node), {.format = ReportFormat::reason}),
                testing::AllOf(testing::StartsWith("numa:0 (slot CPU0_DIMM_A1)"),
                               testing::HasSubstr("4 more: CPU0_DIMM_B1 CPU0_DIMM_C1 CPU0_DIMM_D1 CPU0_DIMM_E1")));
}

}  // namespace
}  // namespace topofile::test
