#include "locality/machines.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <map>
#include <topofile/io.hpp>

#include "support/support.hpp"

namespace topofile::test {
namespace {

std::string cpus_of(unsigned first_core, unsigned cores) {
    return CpuSet(2 * first_core, 2 * (first_core + cores) - 1).to_string();
}

std::string caches(unsigned first_core, unsigned cores) {
    std::string xml;
    for (unsigned start = first_core; start < first_core + cores; start += 4) {
        const unsigned count = std::min(4U, first_core + cores - start);
        xml += count > 1 ? fmt::format(R"(<cache level="3" cpus="{}">)", cpus_of(start, count)) : "";
        for (unsigned core = start; core < start + count; ++core) {
            xml += fmt::format(R"(<core cpus="{}"><cpu id="{}"/><cpu id="{}"/></core>)", cpus_of(core, 1), 2 * core,
                               2 * core + 1);
        }
        xml += count > 1 ? "</cache>" : "";
    }
    return xml;
}

std::string function(std::string_view address, std::string_view identity, std::string_view attributes,
                     std::string_view children) {
    return fmt::format(R"(<pci address="{}" {} {}>{}</pci>)", address, identity, attributes, children);
}

}  // namespace

Topology shaped(const std::vector<NodeShape>& nodes, std::string_view more) {
    std::string xml(more);
    std::map<unsigned, std::pair<CpuSet, std::string>> packages;
    unsigned first_core = 0;
    for (unsigned node = 0; node < nodes.size(); ++node) {
        const NodeShape& shape = nodes[node];
        std::vector<int> distances;
        distances.reserve(nodes.size());
        for (const NodeShape& other : nodes) {
            distances.push_back(&other == &shape ? 10 : other.package == shape.package ? 12 : 32);
        }
        xml += fmt::format(R"(<numa id="{}" cpus="{}" memory="1073741824" distances="{}"/>)", node,
                           cpus_of(first_core, shape.cores), fmt::join(distances, " "));
        packages[shape.package].first |= *CpuSet::parse(cpus_of(first_core, shape.cores));
        packages[shape.package].second += caches(first_core, shape.cores);
        std::string gpus;
        for (unsigned index = 0; index < shape.gpus; ++index) {
            gpus += gpu(fmt::format("{:04x}:{:02x}:00.0", node + 1, index));
        }
        xml += gpus.empty() ? "" : host_bridge(node + 1, node, gpus);
        first_core += shape.cores;
    }
    for (const auto& [number, package] : packages) {
        xml += fmt::format(R"(<package id="{}" cpus="{}">{}</package>)", number, package.first.to_string(),
                           package.second);
    }
    Diagnostics warnings;
    Topology machine =
        parse(fmt::format(R"(<topofile version="1.1"><machine source="sysfs" cpus="{}">{}</machine></topofile>)",
                          cpus_of(0, first_core), xml),
              "shaped", warnings);
    EXPECT_THAT(messages(warnings), testing::IsEmpty());
    return machine;
}

std::string host_bridge(unsigned domain, unsigned node, std::string_view children) {
    return fmt::format(R"(<host_bridge domain="{:#x}" bus="0x00" numa_node="{}">{}</host_bridge>)", domain, node,
                       children);
}

std::string bridge(std::string_view address, std::string_view children, std::string_view attributes) {
    return function(address, R"(pci_class="0x0604")", attributes, children);
}

std::string gpu(std::string_view address, std::string_view children, std::string_view attributes) {
    return function(address, R"(pci_class="0x0302" pci_vendor="0x10de")", attributes, children);
}

std::string amd_gpu(std::string_view address, std::string_view children) {
    return function(address, R"(pci_class="0x0380" pci_vendor="0x1002")", gen4_x16, children);
}

std::string nic(std::string_view address, std::string_view children, std::string_view attributes) {
    return function(address, R"(pci_class="0x0200")", attributes, children);
}

std::string rdma(std::string_view name, std::string_view state, unsigned rate) {
    return fmt::format(R"(<rdma name="{}"><port id="1" state="{}" rate="{}"/></rdma>)", name, state, rate);
}

std::vector<std::string> selectors(const std::vector<Object>& objects) {
    std::vector<std::string> texts;
    std::ranges::transform(objects, std::back_inserter(texts), &Object::selector);
    return texts;
}

}  // namespace topofile::test
