#include <algorithm>
#include <fmt/format.h>
#include <map>

#include "base/lists.hpp"
#include "model/describe.hpp"
#include "model/pci_tree.hpp"
#include "model/pci_words.hpp"
#include "model/sources.hpp"
#include "render/figure/captions.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing {
namespace {

/// Sizes, rates and states, from a device and the OS devices on it.
std::vector<std::string> device_facts(Object device) {
    std::vector<std::string> facts;
    const auto add = [&](const std::string& fact) {
        if (!fact.empty() && std::ranges::find(facts, fact) == facts.end()) {
            facts.push_back(fact);
        }
    };
    bool has_memory = false;
    const auto read = [&](Object object) {
        if (!has_memory && object.get(attr::gpu_memory)) {
            add(bytes_of(object, attr::gpu_memory));
            has_memory = true;
        }
        add(text_of(object, attr::partition_mode));
        add(object.kind() == Kind::block || object.kind() == Kind::dax ? bytes_of(object, attr::size) : "");
        add(object.get(attr::ram_size) > 0U ? bytes_of(object, attr::ram_size, " volatile") : "");
        add(object.get(attr::pmem_size) > 0U ? bytes_of(object, attr::pmem_size, " persistent") : "");
    };
    read(device);
    for (const Object piece : device.descendants()) {
        if (piece != drawn_as(piece) && drawn_as(piece) == device) {
            read(piece);
        }
    }
    std::ranges::for_each(port_facts(device), add);
    return facts;
}

/// `0000:0b:00.1-3` for the functions of one card, and otherwise a list.
std::string address_list(const std::vector<Object>& objects) {
    const auto first = objects.front().get(attr::address);
    CpuSet functions;
    std::vector<std::string> names;
    for (const Object object : objects) {
        const auto address = object.get(attr::address);
        if (address && card_of(object) == card_of(objects.front())) {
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

/// The first name of each device, then the second of each, so that they make ranges: `mlx5_0-7, ib0-7`.
std::string os_names_text(const std::vector<Object>& devices) {
    std::multimap<std::size_t, std::string> by_place;
    for (const Object device : devices) {
        std::size_t place = 0;
        for (std::string& name : device.kind() == Kind::pci ? os_names(device) : std::vector<std::string>()) {
            by_place.emplace(place++, std::move(name));
        }
    }
    return os_name_list(mapped(by_place, [](const auto& entry) { return entry.second; }));
}

}  // namespace

void caption_device(Part& part) {
    const Object device = part.objects.front();
    Caption& caption = part.caption;
    caption.title = part.objects.size() == 1 && !part.ghost ? title_of(device) : with_copies(noun_of(device), part);
    const bool invented = device.kind() == Kind::host_bridge && is_invented(device);
    caption.aside = invented ? "" : address_list(part.objects);
    std::vector<std::string> lines;
    if (part.tone == Tone::pci_switch) {
        const std::string product = product_name(device);
        lines = {is_invented(device) || product == class_noun(device) ? "" : product};
    } else if (part.tone != Tone::host_bridge) {
        std::vector<std::string> facts = device_facts(device);
        facts.insert(facts.begin(), os_names_text(part.objects));
        const std::string product = device.kind() == Kind::pci ? product_name(device) : text_of(device, attr::model);
        lines = {product == noun_of(device) ? "" : product, phrases(facts)};
    }
    lines.push_back(locality_text(part));
    caption.lines.insert(caption.lines.begin(), lines.begin(), lines.end());
    part.link = link_text(part);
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

}  // namespace topofile::drawing
