#include "render/figure/words.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/pci_words.hpp"
#include "model/pcie_link.hpp"
#include "model/product_names.hpp"
#include "model/selector.hpp"
#include "model/sources.hpp"

namespace topofile::drawing {
namespace {

std::string_view function_noun(Object function) {
    if (is_virtual_function(function)) {
        return "virtual function";
    }
    // A box names the finer sort on a line of its own.
    const Role role = role_of(function);
    return role == Role::nic     ? "NIC"
           : role == Role::drive ? "drive"
           : role == Role::other ? "device"
                                 : class_noun(function);
}

/// How many ranges from the first have one length and one distance between them.
std::size_t steady_run(std::span<const CpuSet::Range> ranges) {
    std::size_t run = 1;
    while (run < ranges.size() && ranges[run].last - ranges[run].first == ranges[0].last - ranges[0].first &&
           ranges[run].first - ranges[run - 1].first == ranges[1].first - ranges[0].first) {
        ++run;
    }
    return run;
}

/// A picture has no serial numbers or settings, and so does not miss them.
bool would_be_drawn(const Topic& topic) {
    const auto hidden = [&](Kind kind) { return topic.hides.contains(kind); };
    return (topic.name.starts_with("pci_") && topic.name != "pci_config") || topic.name == "nvlink" ||
           std::ranges::any_of(
               std::array{Kind::package, Kind::core, Kind::cpu, Kind::cache, Kind::numa, Kind::dimm, Kind::pci,
                          Kind::net, Kind::rdma, Kind::block, Kind::compute, Kind::accel, Kind::cxl_region, Kind::dax},
               hidden);
}

/// What a reader misses for an unread topic, in words that do not deny what is drawn: a report may name NUMA nodes
/// and their CPUs in passing, and has drives without having disks. Empty if a larger gap includes it.
std::string_view gap_words(const Topology& topology, const Topic& topic) {
    const auto unread = [&](std::string_view name) { return is_unread(topology.machine(), name); };
    const auto nodes = topology.all(Kind::numa);
    if (topic.name == "cache" && unread("cpu")) {
        return {};
    }
    if (topic.name == "cpu" && std::ranges::any_of(nodes, [](Object node) { return !node.cpus().empty(); })) {
        return "cores";
    }
    if (topic.name == "numa" && !nodes.empty()) {
        return "the nodes' memory";
    }
    constexpr auto on_cards = std::to_array<std::string_view>({"net", "rdma", "block", "accel", "cxl", "dax"});
    if (std::ranges::count(on_cards, topic.name) > 0 && (unread("pci") || unread("pci_others"))) {
        return {};
    }
    return std::ranges::count(on_cards, topic.name) > 0 && std::ranges::all_of(on_cards, unread) ? "OS devices"
                                                                                                 : topic.words;
}

}  // namespace

std::string text_of(Object object, Key<std::string> key) { return std::string(object.get(key).value_or("")); }

std::string bytes_of(Object object, Key<std::uint64_t> key, std::string_view suffix) {
    const auto bytes = object.get(key);
    return bytes ? format_bytes(*bytes).append(suffix) : "";
}

std::string model_of(Object object) {
    const std::string model = text_of(object, attr::model);
    if (model.find_first_not_of(" /0123456789") == std::string::npos || is_placeholder(model)) {
        return "";
    }
    // The kernel adds this to the name of every POWER processor.
    const std::string name = product_name(object);
    return name.substr(0, name.find(", altivec supported"));
}

std::string memory_kind_name(std::string_view kind) {
    static constexpr std::array<std::pair<std::string_view, std::string_view>, 7> names{
        {{"dram", "DRAM"},
         {"hbm", "HBM"},
         {"nvm", "persistent memory"},
         {"cxl", "CXL memory"},
         {"cxl_nvm", "persistent CXL memory"},
         {"gpu", "GPU memory"},
         {"spm", "specific-purpose memory"}}};
    const auto* const found = std::ranges::find(names, kind, [](const auto& name) { return name.first; });
    return std::string(found != names.end() ? found->second : kind);
}

std::string with_arrows(std::string text) {
    constexpr std::string_view typed = " -> ";
    for (std::size_t at = 0; (at = text.find(typed, at)) != std::string::npos;) {
        text.replace(at, typed.size(), " → ");
    }
    return text;
}

std::string phrases(const std::vector<std::string>& parts) {
    std::string line;
    for (const std::string& part : parts) {
        if (!part.empty()) {
            line += line.empty() ? "" : phrase_separator;
            line += part;
        }
    }
    return line;
}

std::string number_list(const CpuSet& numbers) {
    constexpr std::size_t shortest_elision = 6;
    std::string text;
    const auto add = [&](CpuSet::Range range) {
        text += text.empty() ? "" : ",";
        text += range.first == range.last ? fmt::to_string(range.first) : fmt::format("{}-{}", range.first, range.last);
    };
    for (auto ranges = numbers.ranges(); !ranges.empty();) {
        const std::size_t run = steady_run(ranges);
        add(ranges.front());
        if (run >= shortest_elision) {
            add(ranges[1]);
            text += ",...";
        }
        ranges = ranges.subspan(run >= shortest_elision ? run - 1 : 1);
    }
    return text;
}

std::string cpu_list(const CpuSet& cpus) {
    return cpus.empty() ? "" : (cpus.size() == 1 ? "CPU " : "CPUs ") + number_list(cpus);
}

std::string name_list(const std::vector<std::string>& names) {
    constexpr std::size_t most = 8;
    return names.size() > most ? fmt::format("{} ... {}", names.front(), names.back())
                               : fmt::to_string(fmt::join(names, ", "));
}

std::string os_name_list(const std::vector<std::string>& names) {
    constexpr std::size_t shortest_range = 3;
    std::vector<std::string> ranges;
    for (std::size_t at = 0; at < names.size();) {
        const std::string_view name = names[at];
        const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
        const auto first = parse_unsigned(name.substr(stem.size()));
        std::size_t run = 1;
        while (first && at + run < names.size() && names[at + run] == fmt::format("{}{}", stem, *first + run)) {
            ++run;
        }
        run = run < shortest_range ? 1 : run;
        ranges.push_back(run == 1 ? names[at] : fmt::format("{}-{}", name, *first + run - 1));
        at += run;
    }
    return name_list(ranges);
}

std::string capitalized(std::string text) {
    if (!text.empty() && text.front() >= 'a' && text.front() <= 'z') {
        text.front() = static_cast<char>(text.front() - 'a' + 'A');
    }
    return text;
}

std::string noun_of(Object object) {
    if (object.kind() == Kind::cache || (object.kind() == Kind::group && object.get(attr::subtype))) {
        return product_name(object);
    }
    const std::string_view own = object.kind() == Kind::pci ? function_noun(object) : spec_of(object.kind()).box_noun;
    return capitalized(std::string(own.empty() ? noun_for(object.kind()) : own));
}

std::string title_of(Object object) {
    if (kinds::cpu_tree.contains(object.kind()) || object.kind() == Kind::numa || object.kind() == Kind::dimm) {
        return fmt::format("{} {}", noun_of(object), selector_number(object));
    }
    const auto role = object.kind() == Kind::pci ? role_selector(object) : std::nullopt;
    return role ? fmt::format("{} {}", noun_of(object), role->substr(role->find(':') + 1)) : noun_of(object);
}

std::string with_copies(const std::string& noun, const Part& part) {
    const std::size_t all = part.objects.size();
    return part.copies == 1     ? noun
           : all == part.copies ? fmt::format("{} × {}", noun, all)
                                : fmt::format("{} × {} each, {} in all", noun, part.copies, all);
}

std::string machine_title(const Topology& topology) {
    const auto packages = topology.all(Kind::package);
    std::string title = has_model(topology.machine()) ? product_name(topology.machine()) : "";
    if (title.find_first_not_of(" 0123456789") == std::string::npos) {
        title = packages.empty() ? "" : model_of(packages.front());
    }
    if (title.find(' ') == std::string::npos) {
        // Some firmware writes `HPE_CRAY_EX235A`.
        std::ranges::replace(title, '_', ' ');
    }
    const auto gpus = topology.gpus();
    const auto is_like_first = [&](Object gpu) { return product_name(gpu) == product_name(gpus.front()); };
    if (title.empty() && gpus.size() > 1 && std::ranges::all_of(gpus, is_like_first)) {
        const std::string name = product_name(gpus.front());
        return "Machine with " + (!has_product_name(gpus.front()) && !gpus.front().get(attr::pci_device)
                                      ? count_of(gpus.size(), name)
                                      : fmt::format("{} × {}", gpus.size(), name));
    }
    return title.empty() ? "Machine" : title;
}

std::string title_of_page(const Topology& topology, const RenderOptions& options) {
    return options.title.empty() ? machine_title(topology) : printable(options.title);
}

std::string left_out_text(const Topology& topology) {
    std::vector<std::string> gaps;
    for (const Object note : children_of_kind(topology.machine(), Kind::unread)) {
        const Topic* const topic = topic_of(note);
        const std::string_view gap = topic != nullptr && would_be_drawn(*topic) ? gap_words(topology, *topic) : "";
        if (!gap.empty() && std::ranges::count(gaps, gap) == 0) {
            gaps.emplace_back(gap);
        }
    }
    return gaps.empty() ? "" : fmt::format("Not in the input: {}", fmt::join(gaps, ", "));
}

std::string link_text(const Part& part) {
    if (part.parent->form != Form::hub || part.objects.front().kind() != Kind::pci) {
        return "";
    }
    const Object device = part.objects.front();
    if (is_virtual_function(device)) {
        return "SR-IOV";
    }
    PcieLink narrowest = link_of(device);
    const Object hub = part.parent->objects.front();
    for (Object above = *device.parent(); above.kind() == Kind::pci && above != hub && !part.ghost;
         above = *above.parent()) {
        if (const PcieLink link = link_of(above);
            link.bytes_per_s > 0 && (!narrowest.bytes_per_s || link.bytes_per_s < narrowest.bytes_per_s)) {
            narrowest = link;
        }
    }
    return narrowest.label();
}

std::string locality_text(const Part& part) {
    const Object device = part.objects.front();
    const Part& holder = *part.parent;
    const bool below_pci = holder.form == Form::hub && holder.tone != Tone::cxl && holder.tone != Tone::memory;
    const Part* site = &holder;
    while (site->cpus == nullptr) {
        site = site->parent;
    }
    const CpuSet& near = near_cpus(device);
    if (part.ghost || near.empty() || device.kind() == Kind::cxl_region || device.kind() == Kind::numa ||
        near == (below_pci ? near_cpus(holder.objects.front()) : *site->cpus)) {
        return "";
    }
    const auto node = home_node(device);
    return "Near " + (node && node->cpus() == near ? title_of(*node) : cpu_list(near));
}

}  // namespace topofile::drawing
