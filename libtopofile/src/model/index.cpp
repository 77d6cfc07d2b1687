#include <algorithm>

#include "model/affinity.hpp"
#include "model/build_steps.hpp"
#include "model/pci_tree.hpp"
#include "model/selector.hpp"
#include "model/slots.hpp"
#include "model/sources.hpp"

namespace topofile::detail {
namespace {

template <class T>
void sort_by(std::vector<Object>& objects, Key<T> key) {
    std::vector<std::pair<T, Object>> keyed;
    keyed.reserve(objects.size());
    for (const Object object : objects) {
        keyed.emplace_back(*object.get(key), object);
    }
    std::ranges::stable_sort(keyed, {}, &std::pair<T, Object>::first);
    std::ranges::transform(keyed, objects.begin(), &std::pair<T, Object>::second);
}

std::vector<Object>& of_kind(Store& store, Kind kind) { return store.by_kind[static_cast<std::size_t>(kind)]; }

bool are_alike(const Node& a, const Node& b) {
    const std::string* const first = a.find(attr::cache_type);
    const std::string* const second = b.find(attr::cache_type);
    return *a.find(attr::level) == *b.find(attr::level) && first != nullptr && second != nullptr && *first == *second;
}

std::vector<Object>& caches_like(Store& store, Object cache) {
    for (auto& [word, known] : store.caches) {
        if (are_alike(store.nodes[known.front().index()], store.nodes[cache.index()])) {
            return known;
        }
    }
    // A cache of unknown type shares the word of a unified one.
    std::string word = selector_word(cache);
    const auto known = std::ranges::find(store.caches, word, &decltype(store.caches)::value_type::first);
    return known != store.caches.end() ? known->second
                                       : store.caches.emplace_back(std::move(word), std::vector<Object>()).second;
}

void index_kinds(Store& store) {
    for (const Object object : store.objects) {
        Node& node = store.nodes[object.index()];
        std::vector<Object>& peers = is_empty_slot(object) ? store.empty_slots : of_kind(store, node.kind);
        node.position = static_cast<std::uint32_t>(peers.size());
        peers.push_back(object);
        if (node.kind == Kind::cpu || node.kind == Kind::numa) {
            node.position = static_cast<std::uint32_t>(*node.find(attr::id));
        } else if (node.kind == Kind::cache) {
            std::vector<Object>& alike = caches_like(store, object);
            node.position = static_cast<std::uint32_t>(alike.size());
            alike.push_back(object);
        }
    }
    for (const Object slot : store.empty_slots) {
        store.nodes[slot.index()].position += static_cast<std::uint32_t>(of_kind(store, Kind::dimm).size());
    }
    store.cpus_by_id = of_kind(store, Kind::cpu);
    sort_by(store.cpus_by_id, attr::id);
    // Only a node that lies in the wrong place is out of order.
    sort_by(of_kind(store, Kind::numa), attr::id);
    for (const Object node : of_kind(store, Kind::numa)) {
        if (node.get(attr::distances) != nullptr) {
            store.distance_columns.push_back(*node.get(attr::id));
        }
    }
}

void index_functions(Store& store) {
    for (const Object function : of_kind(store, Kind::pci)) {
        store.nodes[function.index()].role = static_cast<std::uint8_t>(infer_role(function));
    }
    for (const Object function : of_kind(store, Kind::pci)) {
        store.nodes[function.index()].port_side = static_cast<std::uint8_t>(infer_port_side(function));
        const Object parent = *function.parent();
        const std::uint32_t inherited =
            parent.kind() == Kind::pci ? store.nodes[parent.index()].placed_by : parent.index();
        store.nodes[function.index()].placed_by = states_locality(function) ? function.index() : inherited;
        if (const Role role = role_of(function); role != Role::other && role != Role::bridge) {
            store.working_functions.push_back(function);
        }
    }
    store.pci_by_address = of_kind(store, Kind::pci);
    sort_by(store.pci_by_address, attr::address);
    for (const Object function : store.pci_by_address) {
        store.pci_addresses.push_back(*function.get(attr::address));
        const Role role = role_of(function);
        if (role == Role::gpu) {
            store.gpus.push_back(function);
        } else if (role == Role::nic) {
            store.nics.push_back(function);
        } else if (role == Role::drive) {
            store.drives.push_back(function);
        }
    }
}

/// Where names clash, the OS's comes first, so that a user's name never changes what a reference means.
void index_names(Store& store) {
    decltype(store.by_name) aliases;
    for (const Object object : store.objects) {
        const Node& node = store.nodes[object.index()];
        if (const std::string* const name = kinds::named_by_os.contains(node.kind) ? node.find(attr::name) : nullptr) {
            store.by_name.emplace_back(*name, object);
        }
        if (const std::string* const alias = node.find(attr::alias)) {
            aliases.emplace_back(*alias, object);
        }
    }
    std::ranges::move(aliases, std::back_inserter(store.by_name));
    for (const Object note : of_kind(store, Kind::misc)) {
        if (const auto name = note.get(attr::name)) {
            store.by_name.emplace_back(*name, note);
        }
    }
    for (const Kind kind : {Kind::pci, Kind::compute}) {
        for (const Object gpu : of_kind(store, kind)) {
            if (const auto uuid = gpu.get(attr::uuid)) {
                store.by_name.emplace_back(*uuid, gpu);
            }
        }
    }
    std::ranges::stable_sort(store.by_name, {}, &decltype(store.by_name)::value_type::first);
}

}  // namespace

CpuIndex::CpuIndex(std::span<const Object> objects) {
    for (const Object& object : objects) {
        const CpuSet& cpus = object.cpus();
        if (!cpus.empty() && cpus.last() >= stretches_.size()) {
            stretches_.resize(cpus.last() + 1);
        }
        for (const std::uint32_t cpu : cpus) {
            stretches_[cpu] = {stretches_[cpu].empty() ? &object : stretches_[cpu].data(), &object + 1};
        }
    }
}

void index(Store& store) {
    store.source = &source_named(store.objects.front().get(attr::source).value_or(""));
    index_kinds(store);
    store.nodes_by_cpu = CpuIndex(of_kind(store, Kind::numa));
    store.packages_by_cpu = CpuIndex(of_kind(store, Kind::package));
    index_functions(store);
    index_names(store);
    index_slots(store);
}

}  // namespace topofile::detail
