#pragma once
#include <string>
#include <string_view>
#include <topofile/topology.hpp>
#include <vector>

/// Small machines in our XML, for the tests of queries, distances and placement.
namespace topofile::test {

struct NodeShape {
    unsigned package = 0;
    unsigned cores = 4;
    unsigned gpus = 0;
};

/// Cores of two threads, CPUs 2N and 2N+1, with an L3 for each four of a node. NUMA distances are 12 inside a package
/// and 32 between them. The GPUs of node N are at `N+1:K:00.0`.
[[nodiscard]] Topology shaped(const std::vector<NodeShape>& nodes, std::string_view more = "");

/// A host bridge near a NUMA node, in its own PCI domain.
[[nodiscard]] std::string host_bridge(unsigned domain, unsigned node, std::string_view children);
/// These have a Gen4 x16 link unless `attributes` replaces it.
inline constexpr std::string_view gen4_x16 = R"(link_speed="16" link_width="16")";
[[nodiscard]] std::string bridge(std::string_view address, std::string_view children,
                                 std::string_view attributes = gen4_x16);
[[nodiscard]] std::string gpu(std::string_view address, std::string_view children = "",
                              std::string_view attributes = gen4_x16);
[[nodiscard]] std::string amd_gpu(std::string_view address, std::string_view children = "");
[[nodiscard]] std::string nic(std::string_view address, std::string_view children = "",
                              std::string_view attributes = gen4_x16);
/// An RDMA device with one port.
[[nodiscard]] std::string rdma(std::string_view name, std::string_view state = "active", unsigned rate = 200000);

[[nodiscard]] std::vector<std::string> selectors(const std::vector<Object>& objects);

}  // namespace topofile::test
