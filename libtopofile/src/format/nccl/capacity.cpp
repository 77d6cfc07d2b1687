#include "format/nccl/capacity.hpp"

#include <algorithm>
#include <topofile/diagnostics.hpp>

#include "base/text.hpp"

namespace topofile::nccl {
namespace {

constexpr std::size_t most_elements_of_nccl = 255;
constexpr std::size_t most_elements_of_rccl = 8192;
/// NCCL uses no more network devices than this.
constexpr std::size_t most_nics = 32;

struct Tally {
    std::size_t elements = 0;
    std::size_t bare_gpus = 0;
    std::size_t bare_nics = 0;

    explicit Tally(const Element& system) { add(system); }
    /// A `<gpu>` for each GPU that has none, and a `<nic>` with a `<net>` for each such NIC.
    [[nodiscard]] std::size_t additions() const { return bare_gpus + 2 * std::min(bare_nics, most_nics); }

private:
    void add(const Element& element) {
        const auto lacks = [&](std::string_view child, std::string_view code) {
            return element.name == "pci" && element.get("class").value_or("").starts_with(code) &&
                   std::ranges::count(element.children, child, &Element::name) == 0;
        };
        ++elements;
        bare_gpus += lacks("gpu", "0x03") || lacks("gpu", "0x12") ? 1 : 0;
        bare_nics += lacks("nic", "0x02") || lacks("nic", "0x0c06") || lacks("nic", "0x0801") ? 1 : 0;
        for (const Element& child : element.children) {
            add(child);
        }
    }
};

[[noreturn]] void refuse_past(std::string_view reader, std::size_t most, std::string_view what,
                              const std::string& found) {
    throw Error(ErrorCode::limit,
                fmt::format("cannot write NCCL XML: {} reads at most {} {}, and {}", reader, most, what, found));
}

void check_attributes(const Element& element, std::string_view reader) {
    if (element.attributes.size() > most_attributes) {
        refuse_past(reader, most_attributes, "attributes of an element", fmt::format("a <{}> has more", element.name));
    }
    for (const auto& [name, value] : element.attributes) {
        if (const std::size_t length = std::max(name.size(), xml_escaped(value).size()); length > longest_string) {
            refuse_past(reader, longest_string, "characters of a string",
                        fmt::format("one in a <{}> has {}", element.name, length));
        }
    }
    for (const Element& child : element.children) {
        check_attributes(child, reader);
    }
}

}  // namespace

void fit_to_parser(Element& system, bool rccl) {
    const std::string_view reader = rccl ? "RCCL" : "NCCL";
    const std::size_t most = rccl ? most_elements_of_rccl : most_elements_of_nccl;
    if (const Tally tally(system); tally.elements + tally.additions() > most) {
        std::erase_if(system.children, [](const Element& cpu) { return cpu.children.empty(); });
    }
    if (const Tally tally(system); tally.elements + tally.additions() > most) {
        const std::string added = tally.additions() > 0 ? fmt::format(", to which it adds {}", tally.additions()) : "";
        refuse_past(reader, most, "elements", fmt::format("this machine has {}{}", tally.elements, added));
    }
    check_attributes(system, reader);
}

}  // namespace topofile::nccl
