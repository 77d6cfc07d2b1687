#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <tuple>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"
#include "render/figure/outline.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing {
namespace {

constexpr std::size_t most_numbered_tiles = 16;
constexpr std::size_t most_tiles = 256;

std::string text_of(Object object, Key<std::string> key) { return std::string(object.get(key).value_or("")); }

std::string bytes_of(Object object, Key<std::uint64_t> key, std::string_view suffix = "") {
    const auto bytes = object.get(key);
    return bytes ? format_bytes(*bytes).append(suffix) : "";
}

/// Empty where firmware gives no model, or a bare number.
std::string model_of(Object object) {
    return text_of(object, attr::model).find_first_not_of(" 0123456789") == std::string::npos ? ""
                                                                                              : product_name(object);
}

std::string capitalized(std::string text) {
    if (!text.empty() && text.front() >= 'a' && text.front() <= 'z') {
        text.front() = static_cast<char>(text.front() - 'a' + 'A');
    }
    std::ranges::replace(text, '_', '-');
    return text;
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

CpuSet all_cpus(const Part& part) {
    CpuSet cpus;
    for (const Object object : part.objects) {
        for (const CpuSet::Range range : object.cpus().ranges()) {
            cpus.add(range.first, range.last);
        }
    }
    return cpus;
}

/// `Core 3` for one object. For several it is `Core × 8`, and their numbers, `#0-47`, are returned.
std::string write_title(Part& part, const std::string& noun) {
    const Object first = part.objects.front();
    if (part.objects.size() == 1) {
        // The position that a lost core had may be another's now.
        const bool stale = part.ghost && first.kind() == Kind::core;
        part.caption.title = stale ? noun : fmt::format("{} {}", noun, selector_number(first));
        return "";
    }
    CpuSet numbers;
    for (const Object object : part.objects) {
        numbers.add(selector_number(object));
    }
    part.caption.title = part.copies > 1 ? fmt::format("{} × {}", noun, part.copies) : noun;
    return "#" + number_list(numbers);
}

void caption_core(const Outliner& outliner, Part& part) {
    const Object core = part.objects.front();
    const auto kind = kind_of_core(outliner.topology, core);
    const std::string_view otherwise = part.tone == Tone::small_core ? "slower" : "";
    const std::string type = kind ? capitalized(std::string(kind->get(attr::core_type).value_or(otherwise))) : "";
    Caption& caption = part.caption;
    const std::string range = write_title(part, type.empty() ? noun_of(core) : type + " " + to_lower(noun_of(core)));
    const CpuSet cpus = all_cpus(part);
    const bool numbered_alike = range == "#" + number_list(cpus);
    caption.aside = core.kind() == Kind::core ? phrases({numbered_alike ? "" : range, cpu_list(cpus)}) : range;

    std::vector<std::string> facts;
    for (const Object cache : children_of_kind(core, Kind::cache)) {
        if (!outliner.hides(cache)) {
            facts.emplace_back(trim("L" + selector_word(cache).substr(1) + " " + bytes_of(cache, attr::cache_size)));
        }
    }
    if (const auto megahertz = kind ? kind->get(attr::max_frequency) : std::nullopt) {
        facts.push_back(format_rounded(static_cast<double>(*megahertz) / 1000) + " GHz");
    } else if (kind && type.empty()) {
        facts.push_back(kind->selector());
    }
    if (part.copies > most_numbered_tiles && core.cpus().size() > 1) {
        facts.push_back(count_of(core.cpus().size(), "thread"));
    }
    caption.lines.push_back(phrases(facts));
    for (std::size_t index = 0; part.copies > 1 && part.copies <= most_tiles && index < part.copies; ++index) {
        // With a bare comma, two CPUs would read as one large number.
        const std::string cpus = part.copies <= most_numbered_tiles ? number_list(part.objects[index].cpus()) : "";
        caption.tiles.push_back(fmt::to_string(fmt::join(split(cpus, ','), ", ")));
    }
}

void caption_level(Part& part) {
    const Object object = part.objects.front();
    std::string range = write_title(part, noun_of(object));
    if (const auto size = object.get(attr::cache_size)) {
        // A cache is known by its size more than by its number.
        part.caption.title = fmt::format("{} {}{}", format_bytes(*size), noun_of(object),
                                         part.copies > 1 ? fmt::format(" × {}", part.copies) : "");
        range = range.empty() ? fmt::format("#{}", selector_number(object)) : range;
    }
    part.caption.aside = phrases(
        {range, model_of(object), text_of(object, attr::name), part.children.empty() ? cpu_list(all_cpus(part)) : ""});
}

void caption_node(Part& part) {
    const Object node = part.objects.front();
    const std::string range = write_title(part, noun_of(node));
    const std::string amount = node.get(attr::memory) == 0U
                                   ? "no memory"
                                   : std::string(trim(bytes_of(node, attr::memory) + " " +
                                                      memory_kind_name(text_of(node, attr::memory_kind))));
    const CpuSet cpus = all_cpus(part);
    part.caption.aside = phrases({amount, range, cpus.empty() ? "no CPUs" : cpu_list(cpus)});
    for (const Object cache : children_of_kind(node, Kind::memory_cache)) {
        part.caption.lines.push_back(phrases({"Memory-side cache", bytes_of(cache, attr::cache_size)}));
    }
    std::vector<std::string> backers;
    for (const Object object : part.objects) {
        for (const Object backer : follow_all(object, attr::backed_by)) {
            backers.push_back(role_selector(backer).value_or(backer.selector()));
        }
    }
    if (!backers.empty() && part.children.empty()) {
        part.caption.lines.push_back("On " + name_list(backers));
    }
}

void caption_dimm(Part& part) {
    const Object dimm = part.objects.front();
    const std::string range = write_title(part, noun_of(dimm));
    const auto speed = dimm.get(attr::configured_speed);
    part.caption.aside = phrases(
        {bytes_of(dimm, attr::size), text_of(dimm, attr::technology), speed ? fmt::format("{} MT/s", *speed) : "",
         range.empty() && dimm.get(attr::slot) != part.caption.title ? text_of(dimm, attr::slot) : range});
}

void caption_region(Part& part) {
    const Object region = part.objects.front();
    const auto ways = region.get(attr::ways);
    const auto mode = region.get(attr::mode);
    part.caption.title = noun_of(region);
    part.caption.aside = phrases({text_of(region, attr::name), bytes_of(region, attr::size),
                                  mode == "ram"    ? "volatile"
                                  : mode == "pmem" ? "persistent"
                                                   : ""});
    std::vector<std::string> facts{ways > 1U ? fmt::format("{}-way interleave", *ways)
                                   : ways    ? "Not interleaved"
                                             : "",
                                   ways > 1U ? bytes_of(region, attr::granularity, " at a time") : ""};
    for (const Object dax : children_of_kind(region, Kind::dax)) {
        facts.push_back(text_of(dax, attr::name));
    }
    if (region.get(attr::online) == false) {
        facts.emplace_back("not system RAM");
    } else if (const auto node = region.get(attr::numa_node); node && part.parent->tone != Tone::memory) {
        facts.push_back(fmt::format("NUMA node {}", *node));
    }
    part.caption.lines.push_back(phrases(facts));
}

/// Sizes, rates and states, from a device and the OS devices on it.
std::vector<std::string> device_facts(Object device) {
    std::vector<std::string> facts;
    const auto add = [&](const std::string& fact) {
        if (!fact.empty() && std::ranges::find(facts, fact) == facts.end()) {
            facts.push_back(fact);
        }
    };
    bool has_memory = false;
    std::optional<bool> connected;
    const auto read = [&](Object object) {
        if (!has_memory && object.get(attr::gpu_memory)) {
            add(bytes_of(object, attr::gpu_memory));
            has_memory = true;
        }
        add(text_of(object, attr::partition_mode));
        add(object.kind() == Kind::block || object.kind() == Kind::dax ? bytes_of(object, attr::size) : "");
        add(object.get(attr::ram_size) > 0U ? bytes_of(object, attr::ram_size, " volatile") : "");
        add(object.get(attr::pmem_size) > 0U ? bytes_of(object, attr::pmem_size, " persistent") : "");
        if (const auto rate = object.get(attr::rate); rate > 0U) {
            add(format_rounded(static_cast<double>(*rate) / 1000) + " Gb/s");
        }
        if (const auto state = object.get(attr::state)) {
            connected = connected == true || state != "down";
        }
    };
    read(device);
    for (const Object piece : device.descendants()) {
        if (piece != drawn_as(piece) && drawn_as(piece) == device) {
            read(piece);
        }
    }
    add(connected == false ? "down" : "");
    return facts;
}

/// `0000:0b:00.1-3` for the functions of one card, and otherwise a list.
std::string address_list(const std::vector<Object>& objects) {
    const auto first = objects.front().get(attr::address);
    CpuSet functions;
    std::vector<std::string> names;
    for (const Object object : objects) {
        const auto address = object.get(attr::address);
        if (address && address->domain == first->domain && address->bus == first->bus &&
            address->device == first->device) {
            functions.add(address->function);
        }
        const std::string selector = object.selector();
        names.push_back(kinds::os_devices.contains(object.kind()) ? text_of(object, attr::name)
                                                                  : selector.substr(selector.find(':') + 1));
    }
    if (functions.size() == objects.size()) {
        return names.front().substr(0, names.front().size() - 1) + functions.to_string();
    }
    // The domain need not be repeated.
    for (std::size_t index = 1; index < names.size() && first; ++index) {
        if (objects[index].get(attr::address)->domain == first->domain) {
            names[index].erase(0, names[index].find(':') + 1);
        }
    }
    return name_list(names);
}

void caption_device(Part& part) {
    const Object device = part.objects.front();
    Caption& caption = part.caption;
    caption.title = part.copies > 1                           ? fmt::format("{} × {}", noun_of(device), part.copies)
                    : part.objects.size() == 1 && !part.ghost ? short_name(device)
                                                              : noun_of(device);
    const bool invented = device.kind() == Kind::host_bridge && machine_of(device).get(attr::source) == "nccl";
    caption.aside = invented ? "" : address_list(part.objects);
    std::vector<std::string> lines;
    if (part.tone != Tone::host_bridge && part.tone != Tone::pci_switch) {
        std::vector<std::string> names;
        for (const Object object : part.objects) {
            std::ranges::move(object.kind() == Kind::pci ? os_names(object) : std::vector<std::string>(),
                              std::back_inserter(names));
        }
        std::vector<std::string> facts = device_facts(device);
        facts.insert(facts.begin(), name_list(names));
        const std::string product = device.kind() == Kind::pci ? product_name(device) : text_of(device, attr::model);
        lines = {product == noun_of(device) ? "" : product, phrases(facts)};
    }
    lines.push_back(locality_text(part));
    caption.lines.insert(caption.lines.begin(), lines.begin(), lines.end());
    part.link = link_text(part);
}

/// The names and notes that a user gave the object, or a piece of it.
void add_annotations(Part& part) {
    const Object object = part.objects.front();
    const auto add = [&](Object piece) {
        const auto alias = piece.get(attr::alias);
        const auto label = piece.get(attr::label);
        if (alias || label) {
            part.caption.lines.push_back(
                phrases({piece == object ? "" : piece.selector(), alias ? fmt::format("\"{}\"", *alias) : "",
                         text_of(piece, attr::label)}));
        }
    };
    add(object);
    for (const Object child : object.children()) {
        if (drawn_as(child) == object) {
            add(child);
        }
    }
}

void caption_page(const Outliner& outliner, Part& page) {
    const Topology& topology = outliner.topology;
    const Object machine = topology.machine();
    const auto packages = topology.all(Kind::package);
    const Object named = machine.get(attr::model) || packages.empty() ? machine : packages.front();
    page.caption.title = !outliner.options.title.empty() ? printable(outliner.options.title)
                         : model_of(named).empty()       ? "Machine"
                                                         : model_of(named);
    std::uint64_t memory = 0;
    for (const Object node : topology.all(Kind::numa)) {
        memory += node.get(attr::memory).value_or(0);
    }
    const auto total = [](std::size_t count, std::string_view noun) { return count == 0 ? "" : count_of(count, noun); };
    const CpuSet* const offline = machine.get(attr::offline_cpus);
    page.caption.lines.push_back(
        phrases({total(packages.size(), "package"), total(topology.all(Kind::numa).size(), "NUMA node"),
                 total(topology.all(Kind::core).size(), "core"), total(topology.all(Kind::cpu).size(), "thread"),
                 memory > 0 ? format_bytes(memory) : "", total(topology.gpus().size(), "GPU"),
                 total(topology.nics().size(), "NIC"),
                 offline != nullptr && !offline->empty() ? cpu_list(*offline) + " offline" : ""}));
}

void caption_object(const Outliner& outliner, Part& part) {
    const Kind kind = part.objects.front().kind();
    if (kind == Kind::machine) {
        caption_page(outliner, part);
    } else if (kind == Kind::core || kind == Kind::cpu) {
        caption_core(outliner, part);
    } else if (kinds::cpu_tree.contains(kind)) {
        caption_level(part);
    } else if (kind == Kind::numa) {
        caption_node(part);
    } else if (kind == Kind::dimm) {
        caption_dimm(part);
    } else if (kind == Kind::cxl_region) {
        caption_region(part);
    } else {
        caption_device(part);
    }
    add_annotations(part);
}

/// True for two functions of one card.
bool share_a_link(const Part& first, const Part& second) {
    const Object one = first.objects.back();
    const Object other = second.objects.front();
    const auto slot = [](Object function) {
        const PciAddress address = function.get(attr::address).value_or(PciAddress());
        return std::tuple(address.domain, address.bus, address.device);
    };
    return one.parent() == other.parent() && slot(one) == slot(other) && !is_virtual_function(other) &&
           first.children.empty() && link_label(one) == link_label(other);
}

void caption_tree(const Outliner& outliner, Part& part) {
    if (part.objects.empty()) {
        part.caption.title += part.copies > 1 ? fmt::format("NUMA domain × {}", part.copies) : "";
    } else if (part.caption.title.empty()) {
        caption_object(outliner, part);
    }
    std::erase(part.caption.lines, "");
    const Part* previous = nullptr;
    for (Part* child : part.children) {
        caption_tree(outliner, *child);
        if (previous != nullptr && !child->link.empty() && share_a_link(*previous, *child)) {
            child->link = "same link";
        }
        previous = child;
    }
}

}  // namespace

void write_captions(const Outliner& outliner) { caption_tree(outliner, outliner.figure.page()); }

}  // namespace topofile::drawing
