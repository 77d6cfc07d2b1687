#include "model/selector.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <topofile/diagnostics.hpp>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "model/slots.hpp"
#include "model/store.hpp"

namespace topofile {
namespace {

using detail::Internals;
using detail::Store;
using ObjectSpan = std::span<const Object>;

ObjectSpan of_kind(const Store& store, Kind kind) { return store.by_kind[static_cast<std::size_t>(kind)]; }

std::optional<Object> with_number(ObjectSpan sorted, std::uint64_t number) {
    const auto found = std::ranges::lower_bound(sorted, number, {}, selector_number);
    return found != sorted.end() && selector_number(*found) == number ? std::optional(*found) : std::nullopt;
}

bool is_cache_word(std::string_view word) {
    if (word.ends_with('d') || word.ends_with('i')) {
        word.remove_suffix(1);
    }
    return word.starts_with('l') && parse_unsigned(word.substr(1));
}

std::optional<ObjectSpan> called(const Store& store, std::string_view word) {
    if (word == "gpu" || word == "nic" || word == "drive") {
        return word == "gpu" ? store.gpus : word == "nic" ? store.nics : store.drives;
    }
    if (is_cache_word(word)) {
        // `l1` is the data cache where the level is split, as in hwloc.
        for (const std::string& exact : {std::string(word), std::string(word) + 'd'}) {
            const auto known = std::ranges::find(store.caches, exact, &decltype(store.caches)::value_type::first);
            if (known != store.caches.end()) {
                return known->second;
            }
        }
        return ObjectSpan();
    }
    const auto kind = kind_called(word);
    if (kind == Kind::cpu) {
        return store.cpus_by_id;
    }
    return kind ? std::optional(of_kind(store, *kind)) : std::nullopt;
}

std::optional<Object> named(const Store& store, std::string_view name) {
    const auto found =
        std::ranges::partition_point(store.by_name, [name](const auto& entry) { return entry.first < name; });
    return found != store.by_name.end() && found->first == name ? std::optional(found->second) : std::nullopt;
}

std::optional<Object> find_host_bridge(const Store& store, std::string_view root_bus) {
    const std::size_t colon = root_bus.find(':');
    const auto domain = parse_hex(root_bus.substr(0, colon));
    const auto bus = parse_hex(root_bus.substr(colon + 1));
    const ObjectSpan bridges = of_kind(store, Kind::host_bridge);
    const auto found = std::ranges::find_if(
        bridges, [&](Object bridge) { return bridge.get(attr::domain) == domain && bridge.get(attr::bus) == bus; });
    return found != bridges.end() ? std::optional(*found) : std::nullopt;
}

std::optional<Object> find_typed(const Store& store, std::string_view word, std::string_view rest) {
    if (word == "pci") {
        const auto address = PciAddress::parse(rest);
        return address ? find_pci(store.objects.front(), *address) : std::nullopt;
    }
    if (word == "slot") {
        return find_in_slot(store.objects.front(), rest);
    }
    if (word == "host_bridge" && rest.find(':') != std::string_view::npos) {
        return find_host_bridge(store, rest);
    }
    const auto objects = called(store, word);
    const auto number = parse_unsigned(rest);
    if (word == "dimm" && number >= objects->size()) {
        return with_number(store.empty_slots, *number);
    }
    if (!objects || objects->empty() || !number) {
        return std::nullopt;
    }
    if (objects->front().kind() == Kind::cpu || objects->front().kind() == Kind::numa) {
        return with_number(*objects, *number);
    }
    return *number < objects->size() ? std::optional((*objects)[*number]) : std::nullopt;
}

std::optional<Object> find_port(const Store& store, std::string_view selector) {
    const std::size_t slash = selector.find_last_of("/:");
    const auto device = slash != std::string_view::npos ? named(store, selector.substr(0, slash)) : std::nullopt;
    for (const Object child : device ? device->children() : ObjectSpan()) {
        if (child.kind() == Kind::port && child.get(attr::id) == parse_unsigned(selector.substr(slash + 1))) {
            return child;
        }
    }
    return std::nullopt;
}

std::optional<Object> find_in(const Store& store, std::string_view selector) {
    selector = trim(selector);
    const std::size_t colon = selector.find(':');
    const std::string word = to_lower(selector.substr(0, colon));
    if (colon != std::string_view::npos) {
        const auto address = PciAddress::parse(selector);
        const auto found =
            address ? find_pci(store.objects.front(), *address) : find_typed(store, word, selector.substr(colon + 1));
        if (found) {
            return found;
        }
    } else if (word == "machine") {
        return store.objects.front();
    }
    const auto found = named(store, selector);
    return found ? found : find_port(store, selector);
}

/// Its OS name, if typing that leads back to it.
std::optional<std::string_view> usable_name(Object object) {
    const auto name = kinds::named_by_os.contains(object.kind()) ? object.get(attr::name) : std::nullopt;
    const bool usable = name && !name->empty() && name->find_first_of(" :") == std::string_view::npos &&
                        find_in(Internals::store(object), *name) == object;
    return usable ? name : std::nullopt;
}

std::string what_exists(const Store& store, std::string_view selector) {
    const std::size_t colon = selector.find(':');
    const std::string word = to_lower(selector.substr(0, colon));
    if (word == "pci" || PciAddress::parse(selector)) {
        const bool well_formed = word != "pci" || PciAddress::parse(selector.substr(colon + 1));
        return well_formed ? fmt::format("none of the machine's {} has that address",
                                         count_of(store.pci_by_address.size(), "PCI function"))
                           : "a PCI function is written as pci:0000:3b:00.0";
    }
    if (word == "slot") {
        const auto names = mapped(store.by_slot, [](const auto& entry) { return std::string_view(entry.first); });
        const std::string wanted = to_lower(trim(selector.substr(colon + 1)));
        if (std::ranges::binary_search(names, wanted)) {
            return "several modules have that slot; put the bank and a slash before it";
        }
        return names.empty() ? "the input names no slots"
                             : "no card or module is in that slot" + did_you_mean(wanted, names);
    }
    if (const auto objects = called(store, word)) {
        if (objects->empty()) {
            return fmt::format("the machine has no {}", word);
        }
        CpuSet numbers(0, static_cast<std::uint32_t>(objects->size() - 1));
        if (objects->front().kind() == Kind::cpu || objects->front().kind() == Kind::numa) {
            numbers = {};
            for (const Object object : *objects) {
                numbers.add(selector_number(object));
            }
        }
        return fmt::format("the machine has {}:{}", word, numbers.to_string());
    }
    std::vector<std::string_view> known{"gpu", "nic", "drive"};
    std::ranges::transform(kind_table(), std::back_inserter(known), &KindSpec::name);
    for (const auto& [name, object] : store.by_name) {
        known.push_back(name);
    }
    return "a selector is a kind and a number (core:17, numa:1, gpu:0), a PCI address, or a device's name" +
           did_you_mean(selector.substr(0, colon), known);
}

}  // namespace

std::string selector_word(Object object) {
    if (object.kind() != Kind::cache) {
        return std::string(to_string(object.kind()));
    }
    std::string word = "l";
    word += fmt::format_int(*object.get(attr::level)).c_str();
    if (const auto type = object.get(attr::cache_type); type == "data" || type == "instruction") {
        word += type->front();
    }
    return word;
}

std::uint32_t selector_number(Object object) { return Internals::node(object).position; }

std::optional<Kind> kind_called(std::string_view word) {
    using Synonym = std::pair<std::string_view, Kind>;
    constexpr auto synonyms = std::to_array<Synonym>({{"gpu", Kind::pci},
                                                      {"nic", Kind::pci},
                                                      {"drive", Kind::pci},
                                                      {"thread", Kind::cpu},
                                                      {"pu", Kind::cpu},
                                                      {"socket", Kind::package},
                                                      {"node", Kind::numa},
                                                      {"unknown", Kind::unknown}});
    if (const Synonym* const synonym = row_with(synonyms, &Synonym::first, word)) {
        return synonym->second;
    }
    return is_cache_word(word) ? Kind::cache : kind_named(word);
}

std::optional<ObjectSpan> objects_called(const Topology& topology, std::string_view word) {
    return called(Internals::store(topology), word);
}

std::optional<Object> find_pci(Object any, PciAddress address) {
    const Store& store = Internals::store(any);
    const auto found = std::ranges::lower_bound(store.pci_addresses, address);
    return found != store.pci_addresses.end() && *found == address
               ? std::optional(store.pci_by_address[static_cast<std::size_t>(found - store.pci_addresses.begin())])
               : std::nullopt;
}

std::optional<Object> find_numa(Object any, std::uint64_t id) {
    return with_number(of_kind(Internals::store(any), Kind::numa), id);
}

std::optional<Object> find_cpu(Object any, std::uint64_t id) {
    const ObjectSpan sorted = Internals::store(any).cpus_by_id;
    // On most machines, the ids have no gaps.
    return id < sorted.size() && selector_number(sorted[id]) == id ? sorted[id] : with_number(sorted, id);
}

std::optional<Object> follow(Object object, Key<std::string> reference) {
    const auto selector = object.get(reference);
    return selector ? find_in(Internals::store(object), *selector) : std::nullopt;
}

std::vector<Object> follow_all(Object object, Key<std::string> references) {
    std::vector<Object> found;
    for (const std::string_view selector : words(object.get(references).value_or(""))) {
        if (const auto other = find_in(Internals::store(object), selector)) {
            found.push_back(*other);
        }
    }
    return found;
}

std::string Object::selector() const {
    switch (kind()) {
        case Kind::machine:
            return "machine";
        case Kind::pci:
            return "pci:" + get(attr::address)->to_string();
        case Kind::host_bridge:
            return fmt::format("host_bridge:{:04x}:{:02x}", *get(attr::domain), *get(attr::bus));
        case Kind::port:
            if (const auto device = usable_name(*parent())) {
                return fmt::format("{}/{}", *device, *get(attr::id));
            }
            break;
        default:
            if (const auto name = usable_name(*this)) {
                return std::string(*name);
            }
    }
    return fmt::format("{}:{}", selector_word(*this), selector_number(*this));
}

std::optional<Object> Topology::find(std::string_view selector) const { return find_in(*store_, selector); }

Object Topology::at(std::string_view selector) const {
    if (const auto found = find(selector)) {
        return *found;
    }
    throw Error(ErrorCode::bad_selector,
                fmt::format("{} names nothing: {}", in_quotes(selector), what_exists(*store_, trim(selector))));
}

}  // namespace topofile
