#pragma once
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <topofile/report.hpp>
#include <vector>

#include "model/sources.hpp"

/// The health rules. Each is a function declared here and a row in rules.cpp.
namespace topofile::health {

class Inspection;

struct Rule {
    std::string_view name;
    /// The highest that it raises.
    Severity severity = Severity::warning;
    void (*inspect)(Inspection&) = nullptr;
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
    Inspection(const Topology& topology, const Rule& rule) : topology(topology), rule_(rule) {}

    void report(Object object, const Fault& fault);
    /// The rule could not judge something. The first reason is kept.
    void lacks(std::string_view what);
    /// Like `lacks`, with the capture's own reason if `topic` is among those that it did not read.
    void lacks(std::string_view what, std::string_view topic);
    /// False, and noted as a lack, if the input does not say what is on PCI.
    [[nodiscard]] bool knows_pci();

    const Topology& topology;
    std::vector<Finding> findings;
    std::optional<std::string> lack;

private:
    const Rule& rule_;
};

// link_rules.cpp
void narrow_links(Inspection& inspection);
void slow_links(Inspection& inspection);

// switch_rules.cpp
void redirected_peers(Inspection& inspection);
void gpus_without_nic(Inspection& inspection);

// card_rules.cpp
void mixed_firmware(Inspection& inspection);
void down_ports(Inspection& inspection);
void slow_ports(Inspection& inspection);
void devices_without_locality(Inspection& inspection);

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
