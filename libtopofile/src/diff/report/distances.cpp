#include <algorithm>
#include <fmt/format.h>
#include <unordered_map>

#include "diff/match/locality.hpp"
#include "diff/report/comparison.hpp"
#include "model/affinity.hpp"
#include "model/selector.hpp"

namespace topofile::diffing {
namespace {

/// One change for a matrix, whose rows are also its columns. Rows without a partner are left out.
void report_matrix(Comparison& comparison, const BothSides<std::vector<Object>>& rows) {
    const Match& match = comparison.match;
    std::unordered_map<std::uint32_t, std::size_t> other_column;
    for (std::size_t column = 0; column < rows.other.size(); ++column) {
        other_column.emplace(match.identity(rows.other[column]), column);
    }
    std::vector<BothSides<std::size_t>> shared;
    for (std::size_t column = 0; column < rows.golden.size(); ++column) {
        if (const auto found = other_column.find(match.identity(rows.golden[column])); found != other_column.end()) {
            shared.push_back({column, found->second});
        }
    }
    const auto name = [&](std::size_t column) {
        return follow(rows.golden[column], attr::from).value_or(rows.golden[column]).selector();
    };
    std::optional<Difference> first;
    std::size_t count = 0;
    for (const BothSides<std::size_t> row : shared) {
        const std::vector<std::uint64_t>& before = *rows.golden[row.golden].get(attr::distances);
        const std::vector<std::uint64_t>& after = *rows.other[row.other].get(attr::distances);
        if (before.size() != rows.golden.size() || after.size() != rows.other.size()) {
            continue;
        }
        for (const BothSides<std::size_t> column : shared) {
            if (before[column.golden] != after[column.other] && count++ == 0) {
                first = difference_in(AttributeId::distances, rows.golden[row.golden], rows.other[row.other]);
                first->what = fmt::format("distance from {} to {} {} -> {}", name(row.golden), name(column.golden),
                                          before[column.golden], after[column.other]);
            }
        }
    }
    if (first) {
        if (first->object.kind() == Kind::row) {
            // Users make these, and hwloc 1 kept only their proportions.
            first->weight = Weight::info;
            first->subject = first->object.parent();
        }
        first->detail = count == 1 ? "" : fmt::format(", and {} more", count - 1);
        comparison.log.add(std::move(*first));
    }
}

/// Tools guess differently where memory without CPUs lies, so only like is compared with like.
void report_memory_locality(Comparison& comparison) {
    const Match& match = comparison.match;
    if (!match.same_source()) {
        return;
    }
    for (const Object node : match.all(Kind::numa).golden) {
        const auto partner = match.partner(node);
        if (partner && node.cpus().empty() && partner->cpus().empty() && !match.follows_gpu(node) &&
            lies_elsewhere(match, node, *partner)) {
            const std::string from = node_near(node)->selector();
            const std::string to = node_near(*partner)->selector();
            comparison.log.add({.object = node,
                                .kind = ChangeKind::moved,
                                .attribute = AttributeId::local_cpus,
                                .old_value = near_cpus(node).to_string(),
                                .new_value = near_cpus(*partner).to_string(),
                                .what = fmt::format("nearest CPUs {} -> {}", from, to)});
        }
    }
}

}  // namespace

void report_distances(Comparison& comparison) {
    const Match& match = comparison.match;
    BothSides<std::vector<Object>> nodes;
    for (const Side side : sides) {
        std::ranges::copy_if(match.all(Kind::numa)[side], std::back_inserter(nodes[side]),
                             [](Object node) { return node.get(attr::distances) != nullptr; });
    }
    // A new layout brings new distances.
    if (match.redrawn_nodes.golden.empty()) {
        report_matrix(comparison, nodes);
    }
    report_memory_locality(comparison);
    for (const Object matrix : match.all(Kind::matrix).golden) {
        if (const auto partner = match.partner(matrix)) {
            report_matrix(comparison, {children_of_kind(matrix, Kind::row), children_of_kind(*partner, Kind::row)});
        }
    }
}

}  // namespace topofile::diffing
