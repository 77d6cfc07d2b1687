#pragma once
#include <map>
#include <span>

#include "format/xml_document.hpp"
#include "model/builder.hpp"

namespace topofile::nccl {

/// An `<nvlink>`, `<xgmi>`, `<c2c>` or `<pcilink>`. It is read last, as it may point ahead.
struct PendingLink {
    pugi::xml_node element;
    ObjectBuilder from;
    /// Where a link to the CPUs ends.
    ObjectBuilder memory;
};

/// Adds the links to the machine, with those of their far ends that are not among the file's `functions`.
void read_links(std::span<const PendingLink> links, const std::map<PciAddress, ObjectBuilder>& functions,
                ObjectBuilder machine, Problems& problems);

}  // namespace topofile::nccl
