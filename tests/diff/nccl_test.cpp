// Two NCCL files.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/io.hpp>

#include "diff/edits.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::string on_bus(unsigned bus, std::string_view attributes, std::string_view inside = "") {
    return fmt::format(R"(<pci busid="0000:{:02x}:00.0" {}>{}</pci>)", bus, attributes, inside);
}
std::string gpu_on(unsigned bus, std::string_view more = "") {
    return on_bus(bus, fmt::format(R"(class="0x030200" {})", more));
}
std::string nic_on(unsigned bus, std::string_view nets = "") {
    return on_bus(bus, R"(class="0x020700")", nets.empty() ? "" : fmt::format("<nic>{}</nic>", nets));
}
std::string switch_on(unsigned bus, std::string_view inside) { return on_bus(bus, R"(class="0x060400")", inside); }

Topology sockets_with(const std::vector<std::string>& sockets) {
    std::string xml = R"(<system version="1">)";
    for (std::size_t socket = 0; socket < sockets.size(); ++socket) {
        xml += fmt::format(R"(<cpu numaid="{}">{}</cpu>)", socket, sockets[socket]);
    }
    Diagnostics dropped;
    return parse(xml + "</system>", "nccl.xml", dropped);
}

TEST(NcclDiff, AFileWithoutClassesCanLoseACardOrASocket) {
    const Topology golden = sockets_with({on_bus(1, "") + on_bus(2, ""), on_bus(3, "")});
    const Topology later = sockets_with({on_bus(1, "")});
    EXPECT_THAT(faults(golden, later), ElementsAre("error removed numa:1", "error removed pci:0000:02:00.0"));
    EXPECT_THAT(report(golden, later), HasSubstr("missing, with pci:0000:03:00.0"));
}

TEST(NcclDiff, ASwitchWithoutAClassThatLostItsCardIsNoNewCard) {
    EXPECT_THAT(faults(sockets_with({on_bus(1, "", on_bus(2, "")) + on_bus(3, "")}),
                       sockets_with({on_bus(1, "") + on_bus(3, "")})),
                ElementsAre("error removed pci:0000:02:00.0"));
}

TEST(NcclDiff, TheOnlyNicIsAWarningAndOneOfTwoAnError) {
    EXPECT_THAT(faults(sockets_with({gpu_on(1) + nic_on(2)}), sockets_with({gpu_on(1)})),
                ElementsAre("warning removed pci:0000:02:00.0"));
    EXPECT_THAT(faults(sockets_with({nic_on(1) + nic_on(2)}), sockets_with({nic_on(1)})),
                ElementsAre("error removed pci:0000:02:00.0"));
}

TEST(NcclDiff, ANicCanLoseItsSecondPort) {
    const std::string first = R"(<net name="mlx5_0" port="1" speed="100000"/>)";
    for (const std::string second : {R"(<net name="mlx5_0" port="2"/>)", R"(<net name="mlx5_1" port="1"/>)"}) {
        EXPECT_THAT(report(sockets_with({nic_on(1, first + second)}), sockets_with({nic_on(1, first)})),
                    AllOf(HasSubstr("mlx5_"), HasSubstr("missing"), HasSubstr("differs: 1 error")));
    }
}

TEST(NcclDiff, ACardThatMovesAmongNestedSwitchesIsTheOneChange) {
    for (const unsigned shift : {0U, 3U}) {
        const Topology golden =
            sockets_with({switch_on(0x10, switch_on(0x12, gpu_on(0x14))),
                          switch_on(0x80, switch_on(0x82, gpu_on(0x84)) + switch_on(0x86, gpu_on(0x88)))});
        const Topology later =
            sockets_with({switch_on(0x10 + shift, switch_on(0x12 + shift, gpu_on(0x14 + shift)) + gpu_on(0x88 + shift)),
                          switch_on(0x80 + shift, switch_on(0x82 + shift, gpu_on(0x84 + shift)))});
        EXPECT_THAT(faults(golden, later), ElementsAre("error moved pci:0000:88:00.0")) << shift;
    }
}

TEST(NcclDiff, AnotherProductIsAReplacementAlsoAfterRenumbering) {
    const auto with = [](unsigned shift, std::string_view device) {
        return sockets_with({gpu_on(1 + shift, R"(device="0x20b0")") +
                             on_bus(8 + shift, fmt::format(R"(class="0x020700" device="{}")", device))});
    };
    EXPECT_THAT(faults(with(0, "0x101b"), with(2, "0x1021")), ElementsAre("error changed pci:0000:08:00.0"));
}

TEST(NcclDiff, AGpusLowerSpeedIsNoIdlingSinceNcclRecordsLimits) {
    EXPECT_THAT(faults(sockets_with({gpu_on(1, R"(link_speed="32 GT/s" link_width="16")")}),
                       sockets_with({gpu_on(1, R"(link_speed="16 GT/s" link_width="16")")})),
                ElementsAre("warning changed pci:0000:01:00.0"));
}

TEST(NcclDiff, AnInstinctGpuThatOnlyLinksStillNameIsLost) {
    const auto instinct = [](unsigned bus, unsigned peer) {
        return on_bus(bus, R"(class="0x120000" vendor="0x1002")",
                      fmt::format(R"(<gpu dev="{}"><xgmi target="0000:0{}:00.0" count="1" tclass="0x120000"/></gpu>)",
                                  bus, peer));
    };
    EXPECT_THAT(faults(sockets_with({instinct(1, 2) + instinct(2, 1)}), sockets_with({instinct(1, 2)})),
                ElementsAre("error removed pci:0000:02:00.0"));
}

TEST(NcclDiff, TwinsAreToldApartByTheirPlaceOnTheirSwitchAfterRenumbering) {
    const auto cards = [](unsigned bus, const std::vector<unsigned>& offsets) {
        std::string inside;
        for (const unsigned offset : offsets) {
            inside += on_bus(bus + offset, "");
        }
        return on_bus(bus, "", inside);
    };
    EXPECT_THAT(faults(sockets_with({cards(0x10, {2, 3, 4}) + cards(0x20, {2, 3, 4})}),
                       sockets_with({cards(0x11, {2, 3}) + cards(0x21, {2, 3, 4})})),
                ElementsAre("error removed pci:0000:14:00.0"));
}

TEST(NcclDiff, TwinsKeepTheirOrderWhereHalfOfThemTakeTheirNeighboursAddresses) {
    const auto row = [](unsigned shift) {
        std::string gpus;
        for (unsigned gpu = 0; gpu < 8; ++gpu) {
            gpus += gpu_on(gpu + 1 + (gpu >= 4 ? shift : 0), fmt::format(R"(link_width="{}")", gpu + 1));
        }
        return sockets_with({gpus});
    };
    EXPECT_THAT(faults(row(0), row(1)), testing::IsEmpty());
}

TEST(NcclDiff, AFunctionThatLostItsGpuOrItsOnlyNicIsNamed) {
    const auto used = [](unsigned bus) {
        return on_bus(bus, R"(class="0x030200")", fmt::format(R"(<gpu dev="{}"/>)", bus));
    };
    const Topology golden = sockets_with({used(1) + used(2) + nic_on(3, R"(<net name="mlx5_0" port="1"/>)")});
    EXPECT_THAT(faults(golden, sockets_with({used(1) + gpu_on(2) + nic_on(3)})),
                ElementsAre("warning changed pci:0000:02:00.0", "warning changed pci:0000:03:00.0"));
}

}  // namespace
}  // namespace topofile::test
