#include <topofile/diff.hpp>

#include "base/lists.hpp"
#include "diff/report/comparison.hpp"
#include "model/builder.hpp"
#include "model/describe.hpp"

namespace topofile {

diffing::ChangeLog diffing::compare(const Match& match, const Rules& rules) {
    Comparison comparison{.match = match, .rules = rules, .log = ChangeLog(match, rules)};
    for (const auto report : {report_packages, report_cpu_nodes, report_cores, report_pci, report_links, report_fabric,
                              report_attributes, report_devices, report_regions, report_memory, report_distances}) {
        report(comparison);
    }
    return std::move(comparison.log);
}

Diff abi2::diff(const Topology& golden, const Topology& other, const DiffOptions& options) {
    using namespace diffing;
    const Match match = match_of(golden, other);
    const Rules rules(options, match);
    Diff result = compare(match, rules).finish();
    result.not_compared = not_compared(match);
    result.never_looked_for = never_looked_for(match);
    result.host = other.machine().get(attr::host_name).value_or("");
    result.chassis_serial = chassis_serial_of(other);
    result.partners = mapped(golden.objects(), [&](Object before) {
        const auto after = match.partner(before);
        return after ? std::optional(other.objects()[after->index()]) : std::nullopt;
    });
    return result;
}

Topology with_labels_of(const Topology& golden, const Topology& other) {
    const diffing::Match match = diffing::match_of(golden, other);
    Builder builder(other);
    for (const Object before : golden.objects()) {
        const auto after = match.partner(before);
        if (const auto alias = before.get(attr::alias);
            after && alias && !after->get(attr::alias) && !other.find(*alias)) {
            builder.object(after->index()).set(attr::alias, *alias);
        }
        if (after && !after->get(attr::label)) {
            builder.object(after->index()).set(attr::label, before.get(attr::label));
        }
    }
    Problems known_already("");
    return std::move(builder).build(known_already);
}

}  // namespace topofile
