// Adds the topology of some reports to another of the same machine. What the other knows stays as it is.
#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "base/text.hpp"
#include "capture/reports/reported_machine.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"
#include "model/sources.hpp"
#include "model/values.hpp"

namespace topofile::reports {
namespace {

using Id = AttributeId;

/// Two readings of one object of one machine agree in these.
constexpr std::array telling_attributes{Id::pci_vendor, Id::pci_device,   Id::host_name,  Id::architecture,    Id::uuid,
                                        Id::serial,     Id::board_serial, Id::cpu_family, Id::cpu_model_number};

/// Reports cannot show these, so they leave the other's marks alone.
constexpr auto beyond_reports = std::to_array<std::string_view>(
    {"cgroup", "disallowed", "gpu", "memory_tier", "mig", "nvidia_smi", "nvlink", "pci_names"});

bool lists_all_functions(const Topology& topology) {
    return sees(topology.machine(), Sight::all_devices) && !topology.all(Kind::pci).empty() &&
           !lacks_topic(topology.machine(), "pci_end");
}

class Merger {
public:
    Merger(const Topology& base, const Topology& added, const Location& where)
        : base_(base), added_(added), where_(where), builder_(base), places_(added.objects().size()) {}

    Topology merge(const NvidiaReports& nvidia) && {
        // References are selectors, which new objects and addresses would shift.
        for (const Object object : base_.objects()) {
            copy_references(object, own(object), [this](Object target) { return std::optional(own(target)); });
        }
        join(added_.machine(), base_.machine());
        give_addresses(nvidia);
        join_nodes();
        join_packages();
        join_modules();
        join_functions();
        add_missing_kinds();
        for (const Object object : added_.objects()) {
            if (places_[object.index()] && places_[object.index()]->index() >= base_.objects().size()) {
                copy_references(object, *places_[object.index()],
                                [this](Object target) { return places_[target.index()]; });
            }
        }
        join_gaps();
        Problems reported_before("");
        return std::move(builder_).build(reported_before);
    }

private:
    [[nodiscard]] ObjectBuilder own(Object object) { return builder_.object(object.index()); }

    template <class Find>
    static void copy_references(Object object, ObjectBuilder copy, Find find) {
        for (const Slot& slot : slots_of(object)) {
            if (const ValueType type = spec_of(slot.id).type;
                type == ValueType::reference || type == ValueType::references) {
                const Key<std::string> key{slot.id};
                copy.unset(slot.id);
                for (const Object target : follow_all(object, key)) {
                    if (const std::optional<ObjectBuilder> place = find(target)) {
                        copy.refer(key, *place);
                    }
                }
            }
        }
    }

    void check(Object object, Object known, Id id) const {
        const Value* const stated = value_of(object, id);
        const Value* const earlier = value_of(known, id);
        const auto spelled = [id](const Value& value) { return to_lower(trim(format_value(spec_of(id), value))); };
        if (stated != nullptr && earlier != nullptr && spelled(*stated) != spelled(*earlier)) {
            refuse_other_machine(
                where_, fmt::format("the {} of {} is {} in the report, but {} in the topology", spec_of(id).name,
                                    known.selector(), in_quotes(format_value(spec_of(id), *stated)),
                                    in_quotes(format_value(spec_of(id), *earlier))));
        }
    }

    void join(Object object, Object known) {
        for (const Id id : telling_attributes) {
            // A GPU has one serial number on its board, and another in configuration space.
            if (id != Id::serial || role_of(known) != Role::gpu) {
                check(object, known, id);
            }
        }
        if (object.kind() == Kind::machine) {
            check(object, known, Id::model);
        }
        const bool has_all_cpus = !lacks_topic(base_.machine(), "threads") &&
                                  !lacks_topic(added_.machine(), "threads") && sees(known, Sight::beyond_cgroup);
        if (has_all_cpus && !object.cpus().empty() && !known.cpus().empty()) {
            check(object, known, Id::cpus);
        }
        const ObjectBuilder place = own(known);
        // nvidia-smi does not always give a class, and a reader has then assumed one.
        const bool class_assumed = !sees(known, Sight::all_cards);
        for (const Slot& slot : slots_of(object)) {
            const bool of_the_file = slot.id == Id::source || slot.id == Id::reader_version || slot.id == Id::origin;
            const bool vacant = value_of(known, slot.id) == nullptr || (slot.id == Id::cpus && known.cpus().empty()) ||
                                (slot.id == Id::pci_class && class_assumed);
            if (vacant && !of_the_file && (slot.id != Id::distances || takes_distances_)) {
                place.set_value(slot.id, slot.value);
            }
        }
        if (value_of(object, Id::origin) == nullptr) {
            place.unset(Id::origin);
        }
        places_[object.index()] = place;
    }

    void copy(Object object) {
        const ObjectBuilder place = places_[object.parent()->index()].value_or(builder_.machine()).add(object.kind());
        for (const Slot& slot : slots_of(object)) {
            place.set_value(slot.id, slot.value);
        }
        places_[object.index()] = place;
    }

    /// GPUs that were known only by nvidia-smi's numbers are those of the report, in the same order.
    void give_addresses(const NvidiaReports& nvidia) {
        std::vector<PciAddress> addresses;
        for (const Object gpu : added_.gpus()) {
            if (gpu.get(attr::pci_vendor) == nvidia_vendor) {
                addresses.push_back(*gpu.get(attr::address));
            }
        }
        for (auto gpu = nvidia.queried.begin(); added_.gpus().empty() && gpu != nvidia.queried.end(); ++gpu) {
            addresses.push_back(gpu->first);
        }
        const std::span<const Object> gpus = base_.gpus();
        if (std::ranges::any_of(gpus, has_invented_address) && (!addresses.empty() || !added_.all(Kind::pci).empty())) {
            if (addresses.size() != gpus.size()) {
                refuse_other_machine(where_, fmt::format("the report has {}, but the topology has {}",
                                                         count_of(addresses.size(), "NVIDIA GPU"), gpus.size()));
            }
            for (std::size_t index = 0; index < gpus.size(); ++index) {
                own(gpus[index]).set(attr::address, addresses[index]);
                renamed_.emplace(addresses[index], gpus[index]);
            }
        }
        for (const Object nic : added_.nics().empty() ? std::span<const Object>() : base_.nics()) {
            if (has_invented_address(nic)) {
                own(nic).remove();
            }
        }
    }

    void join_nodes() {
        const bool lists_all = sees(base_.machine(), Sight::all_devices) && !is_unread(base_.machine(), "numa");
        takes_distances_ = std::ranges::none_of(base_.all(Kind::numa),
                                                [](Object node) { return node.get(attr::distances) != nullptr; });
        for (const Object node : added_.all(Kind::numa)) {
            if (const auto known = find_numa(base_.machine(), *node.get(attr::id))) {
                join(node, *known);
            } else if (lists_all) {
                refuse_other_machine(where_,
                                     fmt::format("the report has {}, which the topology lacks", node.selector()));
            } else {
                copy(node);
                if (!takes_distances_) {
                    places_[node.index()]->unset(Id::distances);
                }
            }
        }
    }

    void join_packages() {
        const std::span<const Object> known = base_.all(Kind::package);
        const std::span<const Object> packages = added_.all(Kind::package);
        for (std::size_t index = 0; index < packages.size() && packages.size() == known.size(); ++index) {
            join(packages[index], known[index]);
        }
    }

    void join_modules() {
        std::multimap<std::pair<std::string_view, std::string_view>, Object> by_slot;
        const auto slot_of = [](Object module) {
            return std::pair(trim(module.get(attr::slot).value_or("")), trim(module.get(attr::bank).value_or("")));
        };
        for (const Object module : base_.all(Kind::dimm)) {
            by_slot.emplace(slot_of(module), module);
        }
        const bool takes_more = by_slot.empty() || is_unread(base_.machine(), "dimm");
        for (const Object module : added_.all(Kind::dimm)) {
            if (const auto known = by_slot.lower_bound(slot_of(module));
                known != by_slot.end() && known->first == slot_of(module)) {
                join(module, known->second);
                by_slot.erase(known);
            } else if (takes_more) {
                copy(module);
            }
        }
    }

    [[nodiscard]] std::optional<Object> counterpart(Object object) const {
        if (object.kind() == Kind::host_bridge) {
            return base_.find(object.selector());
        }
        const auto renamed = value_at(renamed_, *object.get(attr::address));
        return renamed ? renamed : find_pci(base_.machine(), *object.get(attr::address));
    }

    void join_functions() {
        const bool takes_tree = !sees(base_.machine(), Sight::bridges) && sees(added_.machine(), Sight::bridges);
        std::size_t unknown = 0;
        for (const Object object : added_.objects()) {
            const auto known = kinds::pci_tree.contains(object.kind()) ? counterpart(object) : std::nullopt;
            if (known) {
                join(object, *known);
                if (takes_tree) {
                    own(*known).move_under(*places_[object.parent()->index()]);
                }
            } else if (kinds::pci_tree.contains(object.kind())) {
                copy(object);
                unknown += object.kind() == Kind::pci && !is_virtual_function(object) ? 1 : 0;
            }
        }
        // A card or two may have come since.
        const bool lists_all = sees(base_.machine(), Sight::all_devices) &&
                               !lacks_topic(base_.machine(), "pci_others") && !base_.all(Kind::pci).empty();
        if (lists_all && unknown * 4 > added_.all(Kind::pci).size() && !is_unread(base_.machine(), "pci_end")) {
            refuse_other_machine(where_, fmt::format("the topology lacks {} of the report's {}", unknown,
                                                     count_of(added_.all(Kind::pci).size(), "PCI function")));
        }
    }

    /// Cores, interfaces and the like cannot be told apart by an address, so they come all or not at all.
    void add_missing_kinds() {
        constexpr KindSet joined{Kind::machine, Kind::numa, Kind::dimm, Kind::host_bridge, Kind::pci, Kind::unread};
        for (const Object object : added_.objects()) {
            const bool has_parent =
                object.parent() && (places_[object.parent()->index()] || kinds::cpu_tree.contains(object.kind()));
            if (!joined.contains(object.kind()) && base_.all(object.kind()).empty() && has_parent) {
                copy(object);
            }
        }
    }

    /// A topic stays unread only if neither side shows it.
    void join_gaps() {
        std::set<std::pair<std::uint32_t, std::string_view>> kept;
        for (const Object unread : base_.all(Kind::unread)) {
            const Object holder = *unread.parent();
            const std::string_view topic = *unread.get(attr::topic);
            const auto other = holder.kind() == Kind::pci ? find_pci(added_.machine(), *holder.get(attr::address))
                                                          : std::optional(added_.machine());
            if (other && !lacks_topic(*other, topic) && topic_of(unread) != nullptr &&
                std::ranges::count(beyond_reports, topic) == 0) {
                own(unread).remove();
            } else {
                kept.emplace(holder.index(), topic);
            }
        }
        for (const Object unread : added_.all(Kind::unread)) {
            const Object holder = *unread.parent();
            const std::string_view topic = *unread.get(attr::topic);
            const auto known = holder.kind() == Kind::pci ? counterpart(holder) : std::nullopt;
            if (lacks_topic(known.value_or(base_.machine()), topic) &&
                !kept.contains({places_[holder.index()]->index(), topic})) {
                copy(unread);
            }
        }
    }

    const Topology& base_;
    const Topology& added_;
    const Location& where_;
    Builder builder_;
    /// Where each object of `added_` has gone.
    std::vector<std::optional<ObjectBuilder>> places_;
    std::map<PciAddress, Object> renamed_;
    bool takes_distances_ = false;
};

}  // namespace

Topology merged(const Topology& base, const Topology& added, const NvidiaReports& nvidia, const Location& where,
                Diagnostics& warnings) {
    const Topology joined = Merger(base, added, where).merge(nvidia);
    const Object machine = joined.machine();
    const std::span<const Object> functions = joined.all(Kind::pci);
    Ground ground{
        .has_tree = sees(machine, Sight::bridges) ? !functions.empty() : std::ranges::any_of(functions, is_invented),
        .takes_affinity = is_unread(machine, "numa")};
    if (lists_all_functions(joined)) {
        ground.complete_to = last_address;
    }
    for (const Object function : sees(machine, Sight::all_devices) ? functions : std::span<const Object>()) {
        ground.complete_to =
            std::max(ground.complete_to,
                     is_invented(function) || is_link_end(function) ? std::nullopt : function.get(attr::address));
    }
    Builder builder(joined);
    add_nvidia(nvidia, builder, ground, warnings);
    remove_idle_inventions(builder);
    Problems reported_before("");
    return std::move(builder).build(reported_before);
}

}  // namespace topofile::reports
