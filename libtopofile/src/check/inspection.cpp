#include <fmt/format.h>

#include "check/rules.hpp"
#include "model/describe.hpp"

namespace topofile::health {

void Inspection::report(Object object, const Fault& fault) {
    const std::string subject = object.kind() == Kind::machine ? "" : describe(object) + ": ";
    Finding& finding = findings.emplace_back(
        Finding{.rule = std::string(rule_.name),
                .severity = fault.severity.value_or(rule_.severity),
                .object = object.selector(),
                .message = subject + fault.brief + fault.detail,
                .brief = fault.others.empty() ? fault.brief : fault.brief + ", others " + fault.others,
                .why = std::string(rule_.why),
                .advice = std::string(rule_.advice),
                .location = location_of(object)});
    for (const Object other : fault.related) {
        if (other != object) {
            finding.related.push_back(other.selector());
        }
    }
}

void Inspection::lacks(std::string_view what) {
    if (!lack) {
        lack = fmt::format("no {}", what);
    }
}

void Inspection::lacks(std::string_view what, std::string_view topic) {
    if (lack) {
        return;
    }
    lacks(what);
    for (const Object note : topology.all(Kind::unread)) {
        if (const auto reason = note.get(attr::reason); reason && note.get(attr::topic) == topic) {
            *lack += fmt::format(": {}", *reason);
            return;
        }
    }
}

bool Inspection::knows_pci() {
    if (topology.all(Kind::pci).empty()) {
        lacks("PCI devices", "pci");
    }
    return !topology.all(Kind::pci).empty();
}

}  // namespace topofile::health
