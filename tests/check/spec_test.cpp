#include <gmock/gmock.h>
#include <topofile/check.hpp>
#include <topofile/io.hpp>

#include "support/h100_node.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

/// `failed: eight H100s at Gen5 x16`, then the message, for each finding of the spec.
std::vector<std::string> spec_verdicts(const Topology& topology, std::string_view spec) {
    std::vector<std::string> lines;
    for (const Finding& finding : check(topology, {.specs = {Spec::parse(spec, "s.toml")}}).findings) {
        if (finding.rule == "spec") {
            lines.push_back(fmt::format("{}: {}: {}", finding.unknown ? "unknown" : "failed", finding.expectation,
                                        finding.message));
        }
    }
    return lines;
}

std::string example_spec() { return read_text(source_file("examples/h100-node.toml")); }

Topology converted(const Topology& topology, Format format) {
    Diagnostics ignored;
    return parse(serialize(topology, {.format = format}, ignored), "converted", ignored);
}

TEST(Spec, TheExampleNodeMeetsTheExample) { EXPECT_THAT(spec_verdicts(h100_node(), example_spec()), IsEmpty()); }

TEST(Spec, EachLineOfTheExampleFailsForItsOwnFaultAndIsUnknownWithoutItsData) {
    struct Case {
        Tweaks fault;
        Tweaks blindness;
        std::string expectation;
        std::vector<std::string> words;
    };
    const std::string gpus = "eight H100s at Gen5 x16";
    const std::string nics = "each GPU has its own 400G NIC on its switch";
    const std::string modules = "24 modules of 64 GiB";
    const std::string settings = "ACS off, IOMMU passthrough";
    const std::vector<Case> cases{
        {{{"<package id=\"1\""}}, {}, "package", {"found 1 of package, wanted 2", "s.toml:3"}},
        {{{"GPU-BAY02"}}, {{"<host_bridge", "", "", true}}, gpus, {"found 7 of gpu[model~H100], wanted 8"}},
        {{{"GPU-BAY02", "model", "NVIDIA A100"}},
         {{"GPU-BAY02", "model"}, {"GPU-BAY02", "device_name"}},
         gpus,
         {"found 7", "slot GPU-BAY02", "model is NVIDIA A100"}},
        {{{"GPU-BAY02", "link_speed", "16"}}, {{"<pci", "link_speed", "", true}}, gpus, {"GPU-BAY02", "16 GT/s"}},
        {{{"GPU-BAY02", "link_width", "8"}}, {{"<pci", "link_width", "", true}}, gpus, {"GPU-BAY02", "8 lanes"}},
        {{{"NIC-BAY02"}}, {}, nics, {"GPU-BAY02", "the nearest, mlx5_3 (slot NIC-BAY03, 0000:44:00.0), is at NODE"}},
        {{{"<port ", "rate", "200000"}}, {{"<port ", "rate"}}, nics, {"GPU-BAY00"}},
        {{{"<port ", "state", "down"}}, {}, nics, {"GPU-BAY00"}},
        {{{"CPU1_DIMM_C1"}}, {{"<dimm", "", "", true}}, modules, {"found 23 of dimm, wanted 24"}},
        {{{"CPU1_DIMM_C1", "size", "34359738368"}}, {{"CPU1_DIMM_C1", "size"}}, modules, {"CPU1_DIMM_C1", "32 GiB"}},
        {{{"0000:32:01.0", "acs_control", "0x001d"}},
         {{"<pci", "acs_control", "", true}, {"<machine", "source", "hwloc"}},
         settings,
         {"NIC-BAY02", "acs_redirect is true"}},
        {{{"GPU-BAY02", "iommu_mode", "translated"}},
         {{"<pci", "iommu_mode", "", true}},
         settings,
         {"GPU-BAY02", "iommu_mode is translated"}},
        {{{"<machine", "bios_version", "1.3.0"}}, {{"<machine", "bios_version"}}, "machine", {"one of 1.4.2, 1.5.0"}},
    };
    for (const Case& each : cases) {
        const std::vector<std::string> found = spec_verdicts(h100_node(each.fault), example_spec());
        ASSERT_THAT(found, ElementsAre(StartsWith("failed: " + each.expectation))) << each.words.front();
        for (const std::string& word : each.words) {
            EXPECT_THAT(found.front(), HasSubstr(word));
        }
        if (!each.blindness.empty()) {
            const std::vector<std::string> unsure = spec_verdicts(h100_node(each.blindness), example_spec());
            EXPECT_THAT(unsure, Contains(StartsWith("unknown: " + each.expectation))) << each.words.front();
            EXPECT_THAT(unsure, testing::Each(StartsWith("unknown"))) << each.words.front();
        }
    }
    EXPECT_THAT(spec_verdicts(converted(h100_node(), Format::nccl), example_spec()),
                Contains(StartsWith("unknown: package")));
}

TEST(Spec, ACountPassesOnlyOnWhatWasSeen) {
    const Topology whole = h100_node();
    const Topology hwloc = converted(whole, Format::hwloc2);
    // An hwloc file that we write keeps the lanes, and one of lstopo's does not.
    const Topology no_lanes = h100_node({{"<pci", "link_width", "", true}});
    const Topology no_pci = open("synthetic:pack:2 core:2 pu:1");
    const Topology adrift = h100_node({{"<host_bridge", "numa_node", "", true}});
    const std::vector<std::tuple<const Topology*, std::string_view, std::string_view>> cases{
        {&whole, "select='cxl_memdev'\ncount=0", ""},
        {&no_pci, "select='gpu'\ncount=0", "unknown"},
        {&whole, "select='gpu[link_width<16]'\nmax=0", ""},
        {&hwloc, "select='gpu[link_width<16]'\nmax=0", ""},
        {&no_lanes, "select='gpu[link_width<16]'\nmax=0", "unknown"},
        {&no_lanes, "select='gpu - gpu[link_width<16]'\ncount=8", "unknown"},
        {&whole, "select='gpu[!unreachable]'\ncount=8", ""},
        {&hwloc, "select='gpu[!unreachable]'\ncount=8", "unknown"},
        {&hwloc, "select='gpu'\nmin=2\nmax=4", "failed"},
        {&whole, "select='gpu:0-8'", "failed"},
        {&whole, "select='mlx5_0 mlx5_9'", "failed"},
        {&whole, "select='nic - mlx5_9'\ncount=8", ""},
        {&whole, "select='slot:EMPTY-BAY'\ncount=0", ""},
        {&whole, "select='package:0.gpu'\ncount=4", ""},
        {&adrift, "select='numa:0.gpu'", "unknown"},
        {&adrift, "select='gpu & numa:0'\ncount=2", "unknown"},
        {&whole, "select='gpu'\nnear='nic:0,2,4,6'\nwithin='node'", "failed"},
        {&whole, "select='gpu:0-1'\nnear='nic:0-1'\nwithin='node'", ""},
        {&adrift, "select='gpu:1'\nnear='nic:0'\nwithin='node'", "unknown"},
        {&whole, "select='gpu'\nnear='gpu'\nwithin='NV'", "unknown"},
    };
    for (const auto& [topology, lines, outcome] : cases) {
        const std::vector<std::string> found = spec_verdicts(*topology, fmt::format("[[expect]]\n{}\n", lines));
        EXPECT_EQ(found.empty() ? "" : found.front().substr(0, found.front().find(':')), outcome) << lines;
    }
}

TEST(Spec, AMistakeNamesItsLine) {
    for (const auto& [line, words] : std::vector<std::pair<std::string_view, std::string_view>>{
             {"cuont = 8", "did you mean \"count\""},
             {"count = \"8\"", "whole number"},
             {"count = -1", "whole number"},
             {"min = 3\nmax = 2", "min is above max"},
             {"count = 1\nmin = 1", "either count"},
             {"each = 'link_widht=16'", "did you mean \"link_width\""},
             {"each = 'link_width=wide'", "expected a number"},
             {"each = 'port_type=endpiont'", "expected one of"},
             {"each = ''", "some text"},
             {"one_of = { bios = ['1'] }", "no attribute \"bios\""},
             {"one_of = { firmware = [1.10] }", "in quotes"},
             {"one_of = { firmware = [] }", "empty"},
             {"near = 'nic'", "go together"},
             {"near = 'nics'\nwithin = 'PIX'", "did you mean \"nic\""},
             {"near = 'nic[rate'\nwithin = 'PIX'", "not closed"},
             {"within = 'close'\nnear = 'nic'", "one of NV, PIX"},
             {"severity = 'fatal'", "one of error"},
             {"select = 'nic'", "not TOML"},
             {"SELECT = 'nic'", "twice"},
             {"name = unquoted", "not TOML"},
             {"name = \u201Cpasted\u201D", "straight quotes"},
             {"[[expects]]", "unknown key"},
             {"[[expect]]", "no select"},
             {"[[.]]", "not TOML"}}) {
        const std::string error =
            error_of([&, &line = line] { (void)Spec::parse(fmt::format("[[expect]]\nselect='gpu'\n{}", line), "s"); });
        EXPECT_THAT(error, testing::AnyOf(StartsWith("s:3:"), StartsWith("s:2:1: select is given twice"))) << line;
        EXPECT_THAT(error, HasSubstr(words));
    }
    EXPECT_THAT(error_of([] { spec_verdicts(h100_node(), "[[expect]]\nselect='cards'\nmax=0"); }),
                StartsWith("s.toml:2:"));
    EXPECT_THAT(error_of([] { (void)Spec::parse("# nothing", "s"); }), HasSubstr("would pass any machine"));
    EXPECT_THAT(error_of([] { (void)Spec::parse(std::string(999, '.'), "s"); }), HasSubstr("limit"));
}

std::string each_of(std::string_view select, std::string_view tests) {
    return fmt::format("[[expect]]\nselect = \"{}\"\neach = \"{}\"\n", select, tests);
}

TEST(Spec, ASlipThatWouldAlwaysPassIsRefused) {
    for (const auto& [tests, words] : {std::pair("firmware!=1.2 and link_width=16", "commas"),
                                       {"firmware!=1.2 link_width=16", "commas"},
                                       {"state!=dwon", "one of up, down"},
                                       {"rate>=400", "400G"},
                                       {"size>=128", "128GiB"}}) {
        EXPECT_THAT(error_of([spec = each_of("nic", tests)] { std::ignore = Spec::parse(spec, "s.toml"); }),
                    testing::AllOf(HasSubstr("s.toml:3"), HasSubstr(words)));
    }
    EXPECT_THAT(error_of([] { std::ignore = Spec::parse("[[expect]]\ngröße = 1\n", "s.toml"); }),
                HasSubstr("s.toml:2"));
    EXPECT_THAT(spec_verdicts(h100_node({{"<rdma", "firmware", "1.2"}}), each_of("nic", "firmware!='1.2'")),
                ElementsAre(StartsWith("failed")));
}

TEST(Spec, AnAttributeOfAnotherKindIsAMistakeAndNotUnknown) {
    const auto error_in = [](const std::string& spec) {
        return error_of([&] { std::ignore = Spec::parse(spec, "s.toml"); });
    };
    EXPECT_THAT(error_in(each_of("gpu", "memory>=80GiB")),
                HasSubstr(R"(has the attribute "memory"; did you mean "gpu_memory"?)"));
    EXPECT_THAT(error_in("[[expect]]\nselect = \"core[rate>=400G]\"\ncount = 0\n"),
                testing::EndsWith(R"(no core has the attribute "rate")"));
    EXPECT_THAT(spec_verdicts(h100_node(), each_of("nic", "rate>=400G")), IsEmpty());
    EXPECT_THAT(spec_verdicts(h100_node(), each_of("package.nic", "rate>=400G")), IsEmpty());
    EXPECT_THAT(spec_verdicts(h100_node(), each_of("mlx5_0 & numa", "rate>=400G")), IsEmpty());
    // Also on a node that has no finding to waive.
    EXPECT_THAT(error_of([] { std::ignore = check(h100_node(), {.waive = {"port-down=gpu[memory>1GiB]"}}); }),
                HasSubstr("gpu_memory"));
}

TEST(Spec, AValueMayHoldAnEqualsSignOrBlanks) {
    const Topology node = h100_node({{"<machine", "kernel_parameters", "iommu=pt isolcpus=2"}});
    EXPECT_THAT(spec_verdicts(node, each_of("machine", "kernel_parameters~iommu=pt isolcpus=2")), IsEmpty());
    EXPECT_THAT(spec_verdicts(node, each_of("gpu", "model~H100 80GB")), IsEmpty());
}

TEST(Spec, EachPortOfACardMustPass) {
    std::string text = h100_text();
    text.insert(text.find("<port "), R"(<port id="2" state="active" rate="100000"/>)");
    Diagnostics ignored;
    const Topology uneven = parse(text, "uneven", ignored);
    EXPECT_THAT(spec_verdicts(uneven, each_of("nic", "rate>=400G")), ElementsAre(HasSubstr("NIC-BAY00")));
    EXPECT_THAT(spec_verdicts(uneven, each_of("nic", "rate>=100G")), IsEmpty());
}

TEST(Spec, TheMachinesMemoryIsThatOfItsNodes) {
    // Four nodes of 378 GiB.
    EXPECT_THAT(spec_verdicts(h100_node(), each_of("machine", "memory>=1500GiB")), IsEmpty());
    EXPECT_THAT(spec_verdicts(h100_node(), each_of("machine", "memory>=1520GiB")), ElementsAre(StartsWith("failed")));
}

TEST(Spec, LineEndsLetterCaseAndCommentsMakeNoDifference) {
    for (const char* end : {"\n", "\r\n", "\r", "\u2028"}) {
        const auto spec = fmt::format("\uFEFF# f\xFCr{0}[[Expect]]{0}Select\u00A0= 'GPU'{0}{0}COUNT = 9 # x{0}", end);
        EXPECT_THAT(spec_verdicts(h100_node(), spec), ElementsAre(HasSubstr("found 8 of GPU, wanted 9 (s.toml:3)")));
    }
}

TEST(Spec, ADraftCountsNvSwitchesAndAShortfallNamesNoCardOfAnotherModel) {
    const Tweaks board{{"DRIVE-BAY", "pci_class", "0x0680", true},
                       {"DRIVE-BAY", "pci_vendor", "0x10de", true},
                       {"DRIVE-BAY", "pci_device", "0x22a3", true}};
    Tweaks one_lost = board;
    one_lost.push_back({"DRIVE-BAY02"});
    EXPECT_THAT(spec_verdicts(h100_node(one_lost), draft_spec(h100_node(board))),
                ElementsAre(HasSubstr("found 7 of pci[pci_vendor=0x10de, pci_device=0x22a3], wanted 8 (")));
}

TEST(Spec, ADraftPassesSiblingsAndFailsFaults) {
    const std::string draft = draft_spec(open(made_node()));
    for (const char* healthy : {"", "--host 2", "--fault gpu-idle", "--fault renumber"}) {
        EXPECT_THAT(spec_verdicts(open(made_node(healthy)), draft), IsEmpty()) << healthy;
    }
    for (const char* fault : {"nic-missing", "gpu-missing", "link-width", "link-speed", "acs-on", "dimm-lost",
                              "core-offline", "smt-off", "nic-moved"}) {
        EXPECT_THAT(spec_verdicts(open(made_node(fmt::format("--fault {}", fault))), draft),
                    Contains(StartsWith("failed")))
            << fault;
    }
    const Topology odd = h100_node({{"<package", "model", R"(a &quot;b\c, d])", true}});
    for (const Topology& each : {odd, converted(odd, Format::hwloc2), converted(odd, Format::nccl)}) {
        EXPECT_THAT(spec_verdicts(each, draft_spec(each)), IsEmpty());
    }
}

TEST(Spec, TheSchemaTakesTheExampleAndADraftAndRefusesATypo) {
    const TempDir folder;
    folder.write("draft.toml", draft_spec(h100_node()));
    folder.write("example.toml", example_spec());
    folder.write("typo.toml", example_spec() + "cuont = 1\n");
    const Outcome outcome = shell(fmt::format(R"sh(/usr/bin/python3 -c "
import json, jsonschema, tomllib
schema = jsonschema.Draft7Validator(json.load(open('{}')))
print(*(schema.is_valid(tomllib.load(open(n + '.toml', 'rb'))) for n in ('draft', 'example', 'typo')))")sh",
                                              source_file("schemas/spec.schema.json").string()),
                                  folder.path());
    EXPECT_EQ(outcome.out, "True True False\n") << outcome.err;
}

/// The ports of NICs 0 and 2 are slow, and GPU 2 is narrow.
Health judged(const CheckOptions& options) {
    static const Topology node =
        h100_node({{"<port ", "rate", "100000"}, {"NIC-BAY02", "link_width", "4"}, {"GPU-BAY02", "link_width", "8"}});
    return check(node, options);
}

std::vector<std::string> objects_of(const Health& health) {
    std::vector<std::string> objects;
    objects.reserve(health.findings.size());
    for (const Finding& finding : health.findings) {
        objects.push_back(finding.rule + ' ' + finding.object);
    }
    return objects;
}

TEST(Policy, AWaiverCoversOneRuleInOneObject) {
    for (const char* nic : {"mlx5_2", "nic:2", "34:00.0", "slot:nic-bay02", "nic[link_width<8]", "ib2"}) {
        const Health health = judged({.waive = {fmt::format("Link_Width={}", nic), "port-rate=gpu"}});
        EXPECT_THAT(objects_of(health), ElementsAre("link-width pci:0000:33:00.0", "port-rate pci:0000:14:00.0"))
            << nic;
        EXPECT_THAT(format_report(health, {}),
                    HasSubstr("1 finding waived; the waiver port-rate=gpu no longer matches anything"));
    }
    EXPECT_EQ(judged({.waive = {"port-rate=mlx5_0/1"}}).exemptions.waived, 1U);
    EXPECT_THAT(judged({.waive = {"port-rate=mlx5_9/1"}}).exemptions.unused_waivers, testing::SizeIs(1));
    EXPECT_THAT(judged({.skip = {"port-rate"}, .waive = {"port-rate=nic"}}).exemptions.unused_waivers, IsEmpty());
}

TEST(Policy, IgnoringCoversAllRulesButNotACauseThatOthersShare) {
    const Health health = judged({.ignore = {"nic", "mlx5_9"}});
    EXPECT_THAT(objects_of(health), ElementsAre("link-width pci:0000:33:00.0"));
    EXPECT_EQ(health.exemptions.ignored, 2U);
    EXPECT_THAT(health.exemptions.unused_ignores, ElementsAre("mlx5_9"));
    EXPECT_TRUE(check(h100_node({{"address=\"0000:31:00.0", "link_width", "4"}}), {.ignore = {"drive"}}).fails());
}

TEST(Policy, ASeverityMovesARuleEitherWay) {
    EXPECT_FALSE(judged({.severities = {{"link-width", Severity::warning}}}).fails());
    EXPECT_TRUE(judged({.severities = {{"link-width", std::nullopt}, {"port-rate", Severity::error}}}).fails());
}

TEST(Policy, AMalformedOptionIsRefused) {
    EXPECT_THAT(error_of([] { judged({.waive = {"port-down"}}); }), HasSubstr("RULE=SELECTOR"));
    EXPECT_THAT(error_of([] { judged({.waive = {"port-dwon=nic"}}); }), HasSubstr("did you mean \"port-down\""));
    EXPECT_THAT(error_of([] { judged({.ignore = {"nic[staet=up]"}}); }), HasSubstr("no attribute"));
}

}  // namespace
}  // namespace topofile::test
