#pragma once
#include <optional>
#include <topofile/topology.hpp>
#include <vector>

#include "format/nccl/element.hpp"

/// The elements for one object, in NCCL's units and spellings. What is unknown is left out, as NCCL then asks the
/// machine that it runs on.
namespace topofile::nccl {

/// The runtime's views of a GPU that NCCL's `dev` counts by: one, or one for each partition.
[[nodiscard]] std::vector<Object> numbered_gpus(Object function);

/// Without a node, it stands for the devices that have none.
[[nodiscard]] Element cpu_element(const Topology& topology, std::optional<Object> node);
/// Its class, ids and link.
void describe_function(Element& pci, Object function);
/// `numbered` is the one of `numbered_gpus` that it stands for.
[[nodiscard]] Element gpu_element(Object function, std::optional<Object> numbered, bool rccl);
/// The `<net>` elements of an RDMA device, a Slingshot device or an interface.
void append_nets(Element& nic, Object device);

}  // namespace topofile::nccl
