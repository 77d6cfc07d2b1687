// Drafts a spec from a good machine. Each line is tried on that machine, and kept only if it passes.
#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <map>
#include <set>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "check/spec/expectation.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/gpu_boards.hpp"
#include "model/network.hpp"
#include "model/pcie_link.hpp"

namespace topofile {
namespace {

using Objects = std::vector<Object>;

std::string toml_string(std::string_view text) {
    std::string out = "\"";
    for (const char letter : printable(text)) {
        out.append(letter == '"' || letter == '\\' ? "\\" : "").push_back(letter);
    }
    return out + '"';
}

std::string text_line(std::string_view key, std::string_view text) {
    return text.empty() ? "" : fmt::format("{} = {}\n", key, toml_string(text));
}

/// The different values that the objects have, as a filter spells them; none unless all have one.
std::vector<std::string> values_among(std::span<const Object> objects, std::string_view name) {
    const Property property(name);
    std::set<Value> values;
    for (const Object object : objects) {
        const std::vector<Value> own = property.values(object);
        if (own.empty()) {
            return {};
        }
        values.insert(own.begin(), own.end());
    }
    return mapped(values, [&](const Value& value) {
        const auto* const whole = std::get_if<std::uint64_t>(&value);
        constexpr std::uint64_t gibibyte = 1 << 30;
        if (whole != nullptr && property.spec().unit == "bytes" && *whole % gibibyte == 0) {
            return fmt::format("{}GiB", *whole / gibibyte);
        }
        if (whole != nullptr && name == "rate") {
            return *whole % 1000 == 0 ? fmt::format("{}G", *whole / 1000) : fmt::format("{}M", *whole);
        }
        return property.text(value);
    });
}

/// `link_width=16` where all agree, and otherwise `link_width>=8`. Empty if it is unknown.
std::string floor_of(std::span<const Object> objects, std::string_view name) {
    const std::vector<std::string> values = values_among(objects, name);
    return values.empty() ? "" : fmt::format("{}{}{}", name, values.size() > 1 ? ">=" : "=", values.front());
}

std::string one_of_line(std::span<const Object> objects, std::string_view name) {
    const auto values = mapped(values_among(objects, name), toml_string);
    return values.empty() ? "" : fmt::format("one_of = {{ {} = [{}] }}\n", name, fmt::join(values, ", "));
}

class Drafter {
public:
    explicit Drafter(const Topology& topology) : topology_(topology) {}

    std::string draft() && {
        add_processors();
        add_memory();
        add_cards("gpu", topology_.gpus());
        add_cards("pci", nvswitches_in(topology_));
        add_cards("nic", topology_.nics());
        add_cards("drive", topology_.drives());
        add_count("cxl_memdev", topology_.all(Kind::cxl_memdev), "");
        add_neighbors();
        add_settings();
        if (text_.empty()) {
            throw Error(ErrorCode::bad_request, "the input tells too little to draft a spec from");
        }
        return fmt::format(
            "# A draft from {}. Hold a machine to it with: topofile check INPUT --spec THIS_FILE\n"
            "# Delete what does not matter to you. What an input cannot answer fails, as unknown.\n{}",
            printable(topology_.machine().get(attr::host_name).value_or("one machine")), text_);
    }

private:
    [[nodiscard]] bool passes(const std::string& lines) const {
        try {
            const Spec spec = Spec::parse("[[expect]]\n" + lines, "");
            return health::shortfalls(topology_, detail::Expectations::of(spec).front()).empty();
        } catch (const Error&) {
            // Firmware's text may be no value that a filter can spell.
            return false;
        }
    }

    /// Adds the expectation, with those of its `tests` and with `more` if they pass too.
    bool add(std::string_view comment, std::string lines, std::vector<std::string> tests = {},
             const std::string& more = "") {
        if (!passes(lines)) {
            return false;
        }
        std::erase_if(tests,
                      [&](const auto& test) { return test.empty() || !passes(lines + text_line("each", test)); });
        lines += text_line("each", fmt::to_string(fmt::join(tests, ", ")));
        lines += !more.empty() && passes(lines + more) ? more : "";
        text_ += fmt::format("\n{}[[expect]]\n{}", comment.empty() ? "" : fmt::format("# {}\n", comment), lines);
        return true;
    }

    void add_count(std::string_view select, std::span<const Object> objects, std::string_view comment,
                   std::vector<std::string> tests = {}, const std::string& more = "") {
        if (!objects.empty()) {
            add(comment, fmt::format("{}count = {}\n", text_line("select", select), objects.size()), std::move(tests),
                more);
        }
    }

    void add_processors() {
        const std::span<const Object> packages = topology_.all(Kind::package);
        add_count("package", packages, "Sockets", {}, one_of_line(packages, "model"));
        add_count("core", topology_.all(Kind::core), "");
        add_count("cpu", topology_.all(Kind::cpu), "Threads; there are fewer if SMT is off");
    }

    /// Only nodes with CPUs count, since those of GPUs and CXL cards come and go with their drivers.
    void add_memory() {
        std::vector<std::uint64_t> sizes;
        for (const Object node : topology_.all(Kind::numa)) {
            if (has_processors(node) && node.get(attr::memory) > 0U) {
                sizes.push_back(*node.get(attr::memory));
            }
        }
        std::ranges::sort(sizes, std::greater());
        constexpr double slack = 0.03;
        for (std::size_t count = 1; count <= sizes.size(); ++count) {
            const double least = static_cast<double>(sizes[count - 1]) * (1 - slack);
            if (count == sizes.size() || static_cast<double>(sizes[count]) < least) {
                const auto mebibytes = static_cast<std::uint64_t>(least) >> 20;
                const bool large = mebibytes >= 64 << 10;
                add("NUMA nodes; 3% less memory than here, since the kernel's share varies",
                    fmt::format("select = \"numa[memory>={}{}]\"\nmin = {}\n", large ? mebibytes >> 10 : mebibytes,
                                large ? "GiB" : "MiB", count));
            }
        }
        const std::span<const Object> modules = topology_.all(Kind::dimm);
        add_count("dimm", modules, "Memory modules, which only root can read",
                  {floor_of(modules, "size"), floor_of(modules, "configured_speed")});
    }

    static std::vector<std::string> tests_of_cards(const Objects& cards) {
        const bool may_idle = std::ranges::any_of(cards, [](Object card) { return link_of(card).may_idle(); });
        const bool may_narrow = std::ranges::any_of(cards, [](Object card) { return link_of(card).may_narrow(); });
        return {floor_of(cards, may_narrow ? "max_link_width" : "link_width"),
                floor_of(cards, may_idle ? "max_link_speed" : "link_speed"),
                fabric_of(cards.front()) != Fabric::none ? floor_of(cards, "rate") : ""};
    }

    void add_cards(std::string_view word, std::span<const Object> cards) {
        std::map<std::string, Objects> models;
        for (const Object card : cards) {
            const auto vendor = card.get(attr::pci_vendor);
            const auto device = card.get(attr::pci_device);
            if (!vendor || !device) {
                add_count(word, cards, "");
                return;
            }
            models[fmt::format("{}[pci_vendor={:#06x}, pci_device={:#06x}]", word, *vendor, *device)].push_back(card);
        }
        for (const auto& [select, alike] : models) {
            const std::string name = fmt::format("{} x {}", alike.size(), product_name(alike.front()));
            add("", fmt::format("{}{}count = {}\n", text_line("name", name), text_line("select", select), alike.size()),
                tests_of_cards(alike));
            if (word == "nic" && alike.size() >= topology_.gpus().size()) {
                (fabric_of(alike.front()) != Fabric::none ? fabric_nics_ : other_nics_) = select;
            }
        }
    }

    void add_neighbors() {
        const std::string& nics = fabric_nics_.empty() ? other_nics_ : fabric_nics_;
        for (const char* const within : {"PIX", "PXB", "PHB", "NODE"}) {
            if (nics.empty() || add("Each GPU has a NIC to itself, at most this far",
                                    "select = \"gpu\"\n" + text_line("near", nics) + text_line("within", within))) {
                return;
            }
        }
    }

    void add_settings() {
        std::vector<std::string> tests;
        for (const std::string_view name : {"acs_redirect", "iommu_mode"}) {
            if (values_among(topology_.gpus(), name).size() == 1) {
                tests.push_back(floor_of(topology_.gpus(), name));
            }
        }
        if (!tests.empty()) {
            add("The settings that decide whether GPUDirect works; only root can read ACS", "select = \"gpu\"\n",
                tests);
        }
        const Object machine = topology_.machine();
        if (const std::string bios = one_of_line({&machine, 1}, "bios_version"); !bios.empty()) {
            add("Add the other versions that you accept", "select = \"machine\"\n" + bios + "severity = \"warning\"\n");
        }
    }

    const Topology& topology_;
    std::string text_;
    /// The selectors of NICs that are enough for all GPUs.
    std::string fabric_nics_;
    std::string other_nics_;
};

}  // namespace

std::string draft_spec(const Topology& topology) { return Drafter(topology).draft(); }

}  // namespace topofile
