#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <topofile/check.hpp>
#include <topofile/diff.hpp>
#include <topofile/export.h>
#include <topofile/growth.hpp>
#include <topofile/report.hpp>
#include <topofile/topology.hpp>
#include <vector>

namespace topofile {

struct FleetNode {
    /// Without its folder.
    std::string file;
    std::string host;
};

struct UnreadableFile {
    /// The host is empty unless the file's name looks like that of another host, or was expected.
    FleetNode node;
    std::string message;
};

TOPOFILE_INLINE
namespace abi2 {
struct Golden {
    /// What reports call it.
    std::string name;
    Topology topology;
    /// A host list of those that must be like it. Hosts on no such list are held against the golden files that have
    /// none or, if all have one, against them all.
    std::string hosts{};
    detail::Room room{};
};

struct FleetOptions {
    /// With none, the largest group of each kind of node is a reference.
    std::vector<Golden> goldens;
    DiffOptions rules;
    /// The hosts that should have sent a file, as lists such as `node[001-128],login1`.
    std::vector<std::string> expect;
    /// Hosts are named after their files. Otherwise that is so only if two files record the same host name.
    bool names_from_files = false;
    /// 0 is one for each CPU.
    unsigned threads = 0;
    /// Called from any thread, one call at a time. `found` grows while an archive is read.
    std::function<void(std::size_t done, std::size_t found)> progress;
    /// Likewise, for each long run of diffs after that.
    std::function<void(std::size_t done, std::size_t all)> diff_progress{};
    /// Runs the health rules on every node. The specs in `checks` apply also without it.
    bool check = false;
    CheckOptions checks{};
    detail::Room room{};
};

/// Nodes that match: the diff finds no error and no warning between them, apart from what it could not compare.
struct NodeGroup {
    /// By file name.
    std::vector<FleetNode> nodes;
    /// `192 cores, 1.48 TiB, 8 GPUs, 8 NICs`
    std::string hardware;
    /// The name of the golden file that they match, if any. Such a group may have no nodes.
    std::string golden;
    /// The index of the group that `changes` start from; none for a reference.
    std::optional<std::size_t> against;
    /// Errors and warnings only.
    std::vector<Change> changes;
    /// The worst of `changes`, and of the group that they start from; none for a reference.
    std::optional<Severity> severity;
    /// Why it is a reference: `it has 4 GPUs, and group 1 has 8`. Empty for the other groups.
    std::string reason{};
    /// What could not be compared for some of its nodes. The `object` of each is their host list.
    std::vector<Change> not_compared{};
    detail::Room room{};
};

/// One change from a reference, and every host that has it.
struct FleetChange {
    Change change;
    /// The part and what happened to it: `gpu:2 (slot 4, 0000:33:00.0): link x16 -> x8`.
    std::string headline;
    std::vector<std::string> hosts;
    detail::Room room{};
};

/// The same for a finding.
struct FleetFinding {
    Finding finding;
    std::string headline;
    std::vector<std::string> hosts;
    detail::Room room{};
};

struct TOPOFILE_API Fleet {
    /// References first, then by falling size.
    std::vector<NodeGroup> groups;
    std::vector<UnreadableFile> unreadable;
    /// The expected hosts that sent no file.
    std::vector<std::string> missing;
    /// Errors first.
    std::vector<FleetChange> changes{};
    /// Likewise; `nullopt` unless the nodes were judged by the rules or a spec.
    std::optional<std::vector<FleetFinding>> findings{};
    /// The rules that lacked their data on some node. Each reason says on how many.
    std::vector<UncheckedRule> unchecked{};
    /// Over all nodes.
    Exemptions exemptions{};
    /// As in `Diff`.
    std::vector<std::string> never_looked_for{};
    detail::Room room{};

    /// True if a node has a change or a finding of this severity or above, is unreadable or is missing.
    [[nodiscard]] bool fails(Severity level = Severity::error) const;
    /// The hosts of those nodes, as Slurm and ClusterShell take them: `node[017,040-042]`.
    [[nodiscard]] std::string odd_hosts(Severity level = Severity::warning) const;
};

/// Groups the nodes in files, folders and archives of them. The result depends on neither their order nor
/// `threads`. Throws Error if no node can be read, or an option is wrong.
[[nodiscard]] TOPOFILE_API Fleet group_fleet(const std::vector<std::string>& paths, const FleetOptions& options = {});

[[nodiscard]] TOPOFILE_API std::string format_report(const Fleet& fleet, const ReportOptions& options);

}  // namespace abi2
}  // namespace topofile
