#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/attributes.hpp"

namespace topofile::locality {

/// How fit a NIC is for a job's traffic, the best first.
enum class NicGrade : std::uint8_t {
    /// Fast, and of the sort of fabric that the machine mainly has.
    main_fabric,
    /// Fast, but of the other sort: RoCE beside InfiniBand, or the reverse. Two ranks need the same sort to talk.
    other_fabric,
    fast,
    /// The OS shows no device for it, though it does for another NIC.
    driverless,
    slow,
    down,
};

/// The grade of each. Fast and slow are relative to the fastest of them.
[[nodiscard]] std::vector<NicGrade> grade_nics(std::span<const Object> nics);

/// Why a NIC of this grade is passed over; empty for a good one.
[[nodiscard]] std::string_view flaw_of(NicGrade grade);

}  // namespace topofile::locality
