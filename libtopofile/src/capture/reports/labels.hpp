#pragma once
#include <set>
#include <string>
#include <string_view>

namespace topofile::reports {

/// The words that stand, with a colon, before every line of a report in `text`, as a host's name does from pdsh or
/// clush. Throws Error if they are those of several hosts.
[[nodiscard]] std::set<std::string_view> labels_in(std::string_view text, const std::string& file);

}  // namespace topofile::reports
