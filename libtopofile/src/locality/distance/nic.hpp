#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/attributes.hpp"

namespace topofile::locality {

/// How fit a NIC is for a job's traffic, the best first.
enum class NicGrade : std::uint8_t { fast_fabric, fast, slow, down };

/// The grade of each. Fast and slow are relative to the fastest of them.
[[nodiscard]] std::vector<NicGrade> grade_nics(std::span<const Object> nics);

/// The RDMA ports of a NIC or, if it has none, its interfaces; without those that are known to be down.
[[nodiscard]] std::vector<Object> working_ports(Object nic);
/// What the working ports carry together, where the file gives their rates.
[[nodiscard]] std::optional<double> wire_bytes_per_s(Object nic);

}  // namespace topofile::locality
