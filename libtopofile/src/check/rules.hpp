#pragma once
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <topofile/check.hpp>
#include <topofile/report.hpp>
#include <vector>

#include "check/tally.hpp"
#include "model/sources.hpp"

/// The health rules. Each is a function declared here and a row in rules.cpp.
namespace topofile::health {

class Inspection;

/// What a machine must have for a rule to say anything of it.
enum class Subject : std::uint8_t { any, gpus, fabric, drives, cxl };

struct Rule {
    std::string_view name;
    /// The highest that it raises.
    Severity severity = Severity::warning;
    void (*inspect)(Inspection&) = nullptr;
    Subject subject = Subject::any;
    std::string_view looks_for;
    std::string_view why;
    std::string_view advice;
};

[[nodiscard]] std::span<const Rule> rule_table();

/// What a rule has to say about one object.
struct Fault {
    /// What is wrong, short enough for a label: `link x8, not x16`.
    std::string brief;
    /// The evidence; it follows `brief` in the message, so it starts with its own punctuation.
    std::string detail;
    /// What its twins have, where `brief` is only a figure. A label has no room for `detail`, and says this instead.
    std::string others;
    /// Where it is lower than the rule's.
    std::optional<Severity> severity;
    /// The other objects that suffer from it, or share in it.
    std::vector<Object> related;
};

/// One run of one rule.
class Inspection {
public:
    Inspection(const Topology& topology, const Rule& rule, const Tally& tally)
        : topology(topology), tally(tally), rule_(rule) {}

    void report(Object object, const Fault& fault);
    /// The rule could not judge something. The first reason is kept.
    void lacks(std::string_view what);
    /// Like `lacks`, with the capture's own reason if `topic` is among those that it did not read.
    void lacks(std::string_view what, std::string_view topic);
    /// False, and noted as a lack, if the input does not say what is on PCI.
    [[nodiscard]] bool knows_pci();

    /// Like `lacks`, but says so where the input has no counters at all.
    void lacks_counters(std::string_view what);

    const Topology& topology;
    const Tally& tally;
    std::vector<Finding> findings;
    std::optional<std::string> lack;

private:
    const Rule& rule_;
};

/// Joins those findings of one rule that say the same of several parts of one product.
[[nodiscard]] std::vector<Finding> fold_repeats(const Topology& topology, std::vector<Finding> findings);

/// False if the rules that lacked their data far outnumber those that had something to judge, or the input shows
/// neither links nor memory errors.
[[nodiscard]] bool is_conclusive(const Topology& topology, const Health& health);

/// `gpu:2 (slot 5)`, for a list in a message.
[[nodiscard]] std::string part_name(Object object);

// presence_rules.cpp
void silent_devices(Inspection& inspection);
void unusable_gpus(Inspection& inspection);
void dead_drives(Inspection& inspection);
void cards_without_driver(Inspection& inspection);

// board_rules.cpp
void missing_gpus(Inspection& inspection);

// link_rules.cpp
void narrow_links(Inspection& inspection);
void slow_links(Inspection& inspection);
void links_below_twins(Inspection& inspection);

// nvlink_rules.cpp
void lost_nvlinks(Inspection& inspection);

// switch_rules.cpp
void redirected_peers(Inspection& inspection);
void gpus_without_nic(Inspection& inspection);

// card_rules.cpp
void mixed_firmware(Inspection& inspection);
void mixed_pci_settings(Inspection& inspection);
void small_bars(Inspection& inspection);
void devices_without_locality(Inspection& inspection);

// port_rules.cpp
void down_ports(Inspection& inspection);
void slow_ports(Inspection& inspection);

// tuning_rules.cpp
void costly_settings(Inspection& inspection);

// counter_rules.cpp
void pcie_errors(Inspection& inspection);
void memory_errors(Inspection& inspection);
void fabric_errors(Inspection& inspection);
void throttled_cpus(Inspection& inspection);

// gpu_counter_rules.cpp
void gpu_memory_errors(Inspection& inspection);
void slowed_gpus(Inspection& inspection);
void gpus_outside_fabric(Inspection& inspection);
void gpus_to_reset(Inspection& inspection);

// module_rules.cpp
void unlike_modules(Inspection& inspection);

// numa_rules.cpp
void unequal_memory(Inspection& inspection);
void unequal_cores(Inspection& inspection);
void offline_cpus(Inspection& inspection);
void senseless_distances(Inspection& inspection);

// cxl_rules.cpp
void unused_cxl_capacity(Inspection& inspection);
void offline_regions(Inspection& inspection);
void regions_across_sockets(Inspection& inspection);
void regions_on_unequal_links(Inspection& inspection);

}  // namespace topofile::health
