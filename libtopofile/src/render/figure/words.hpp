#pragma once
#include <string>
#include <vector>

#include "model/attributes.hpp"
#include "render/figure/figure.hpp"

/// The pieces that captions are made of.
namespace topofile::drawing {

/// These two are empty if the object lacks the attribute.
[[nodiscard]] std::string text_of(Object object, Key<std::string> key);
[[nodiscard]] std::string bytes_of(Object object, Key<std::uint64_t> key, std::string_view suffix = "");
/// Empty where firmware gives no model, or a bare number.
[[nodiscard]] std::string model_of(Object object);

/// `HBM`, `CXL memory`
[[nodiscard]] std::string memory_kind_name(std::string_view kind);
/// With `→` for `->`.
[[nodiscard]] std::string with_arrows(std::string text);
/// The user's, or the machine's model.
[[nodiscard]] std::string title_of_page(const Topology& topology, const RenderOptions& options);
/// Joins those that are not empty.
[[nodiscard]] std::string phrases(const std::vector<std::string>& parts);
/// `0-3,8`, or `0,2,...,46` where the numbers go in steps.
[[nodiscard]] std::string number_list(const CpuSet& numbers);
/// `CPU 3` or `CPUs 0-3`
[[nodiscard]] std::string cpu_list(const CpuSet& cpus);
/// All of a few names, or the first and the last of many.
[[nodiscard]] std::string name_list(const std::vector<std::string>& names);
/// The same for OS devices, with `rsmi0-5` for three or more that count up.
[[nodiscard]] std::string os_name_list(const std::vector<std::string>& names);

[[nodiscard]] std::string capitalized(std::string text);
/// What sort of thing it is: `GPU`, `PCIe switch`, `L3 cache`.
[[nodiscard]] std::string noun_of(Object object);
/// With its number, where it has one: `GPU 2`, `Package 1`.
[[nodiscard]] std::string title_of(Object object);

/// `Core × 8`, or `Core × 8 each, 48 in all` within a box that is folded too. Just the noun if it has no twin beside
/// it.
[[nodiscard]] std::string with_copies(const std::string& noun, const Part& part);
/// The machine's model or, where firmware gives none, that of its processor or its GPUs.
[[nodiscard]] std::string machine_title(const Topology& topology);
/// What the input says that it left out, as far as a picture would have shown it. Empty if that is nothing.
[[nodiscard]] std::string left_out_text(const Topology& topology);

/// The narrowest link between a part and the hub that it hangs from.
[[nodiscard]] std::string link_text(const Part& part);
/// Where a device is near other CPUs than its place in the picture suggests, says which.
[[nodiscard]] std::string locality_text(const Part& part);

}  // namespace topofile::drawing
