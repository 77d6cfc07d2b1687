// Every command gives the same answer on a link or a port, whichever end or word tells of it.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// A NIC below a root port, and a GPU below another.
std::string node_with(unsigned port_width, unsigned card_width, std::string_view state) {
    constexpr std::string_view gen4 = R"(link_speed="16" max_link_speed="16" max_link_width="16")";
    return fmt::format(R"(<topofile version="1.0"><machine source="sysfs"><numa id="0" cpus="0"/>
      <core cpus="0"><cpu id="0"/></core><host_bridge domain="0" bus="0">
        <pci address="00:01.0" pci_class="0x0604" port_type="root_port" {0} link_width="{1}">
          <pci address="01:00.0" pci_class="0x0207" {0} link_width="{2}">
            <rdma name="mlx5_0"><port id="1" link_layer="infiniband" rate="200000" state="{3}"/></rdma>
            <net name="ib0" state="up"/>
        </pci></pci>
        <pci address="00:02.0" pci_class="0x0604" port_type="root_port" {0} link_width="16">
          <pci address="02:00.0" pci_class="0x0302" pci_vendor="0x10de" {0} link_width="16"/>
        </pci></host_bridge></machine></topofile>)",
                       gen4, port_width, card_width, state);
}

/// `command` says `sick` of the faulty node, and not of the healthy one.
void expect_told(const std::string& faulty, const std::map<std::string, std::string>& sick_by_command) {
    const TempDir folder;
    folder.write("golden.xml", node_with(16, 16, "active"));
    folder.write("faulty.xml", faulty);
    for (const auto& [command, sick] : sick_by_command) {
        EXPECT_THAT(shell("F=faulty.xml; topofile " + command, folder.path()).out, HasSubstr(sick)) << command;
        EXPECT_THAT(shell("F=golden.xml; topofile " + command, folder.path()).out, Not(HasSubstr(sick))) << command;
    }
}

TEST(Agreement, ALinkIsAsNarrowAsItsNarrowerEnd) {
    for (const auto& [port, card] : {std::pair(8U, 16U), {16U, 8U}, {8U, 8U}}) {
        SCOPED_TRACE(fmt::format("port x{}, card x{}", port, card));
        expect_told(node_with(port, card, "active"), {{"show $F", "Gen4 x8"},
                                                      {"render $F", "Gen4 x8"},
                                                      {"query $F nic --get link", "Gen4 x8"},
                                                      {"query $F 'nic[link_width<16]'", "01:00.0"},
                                                      {"query $F nic --json", R"("link_width": 8)"},
                                                      {"distance $F gpu:0 nic:0 --explain", "Gen4 x8"},
                                                      {"check $F", "link x8, not x16"},
                                                      {"diff golden.xml $F", "link x16 -> x8"},
                                                      {"fleet --golden golden.xml $F", "link x16 -> x8"},
                                                      {"convert $F --to nccl", R"(link_width="8")"}});
    }
}

TEST(Agreement, APortThatIsNotActiveIsNotUp) {
    for (const std::string state : {"down", "init", "armed"}) {
        SCOPED_TRACE(state);
        expect_told(node_with(16, 16, state), {{"show $F", "port 1 " + state},
                                               {"render $F", "port 1 " + state},
                                               {"query $F nic --get state", state},
                                               {"query $F 'nic[state=up]' --count", "0"},
                                               {"distance $F gpu:0 --nearest nic", "its ports are down"},
                                               {"check $F", "mlx5_0/1 is " + state},
                                               {"diff golden.xml $F", "state active -> " + state},
                                               {"place $F -n 1 --json | jq -c '.ranks[0].nics'", "[]"}});
    }
}

}  // namespace
}  // namespace topofile::test
