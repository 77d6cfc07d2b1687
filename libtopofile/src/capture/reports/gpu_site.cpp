#include "base/text.hpp"
#include "capture/reports/nvidia.hpp"
#include "capture/reports/paste.hpp"
#include "model/devices.hpp"

namespace topofile::reports {
namespace {

template <class T, class U>
bool has_value(ObjectBuilder object, Key<T> key, const U& value) {
    const T* const found = object.find(key);
    return found != nullptr && *found == value;
}

std::uint64_t base_class_of(ObjectBuilder function) {
    const std::uint64_t* const code = function.find(attr::pci_class);
    return code != nullptr ? *code >> 8 : 0;
}

/// udev names an RDMA device after its place: `ibp26s0`, `roceP1p145s0f1`.
std::optional<PciAddress> address_in_name(std::string_view name) {
    name.remove_prefix(name.starts_with("roce") ? 4 : name.starts_with("ib") ? 2 : name.size());
    const auto take = [&name](char letter) {
        const std::size_t end =
            name.starts_with(letter) ? std::min(name.find_first_not_of("0123456789", 1), name.size()) : 0;
        const auto number = number_within(name.substr(0, end), {&letter, 1});
        name.remove_prefix(end);
        return number;
    };
    const std::uint64_t domain = take('P').value_or(0);
    const auto bus = take('p');
    const auto device = take('s');
    const std::uint64_t function = take('f').value_or(0);
    if (!bus || !device || !name.empty() || domain > UINT32_MAX || *bus > 0xff || *device > 0x1f || function > 7) {
        return std::nullopt;
    }
    return PciAddress{static_cast<std::uint32_t>(domain), static_cast<std::uint8_t>(*bus),
                      static_cast<std::uint8_t>(*device), static_cast<std::uint8_t>(function)};
}

}  // namespace

GpuSite::GpuSite(Builder& builder) : builder_(builder) {
    for (std::uint32_t index = 1; index < builder.size(); ++index) {
        const ObjectBuilder object = builder.object(index);
        const Kind kind = object.kind();
        if (kind == Kind::pci) {
            functions_.emplace(*object.find(attr::address), object);
            has_nics_ = has_nics_ || base_class_of(object) == 0x02;
        } else if (kind == Kind::host_bridge) {
            host_bridges_.emplace(std::pair(*object.find(attr::domain), *object.find(attr::bus)), object);
        } else if (kind == Kind::numa) {
            nodes_.emplace(*object.find(attr::id), object);
        } else if (kind == Kind::rdma && object.find(attr::name) != nullptr && object.parent()->kind() == Kind::pci) {
            nics_.emplace(*object.find(attr::name), *object.parent());
        } else if (kind == Kind::unread) {
            unread_.emplace(std::pair(object.parent()->index(), *object.find(attr::topic)), object);
        } else if (kind == Kind::compute && has_value(object, attr::runtime, "nvml")) {
            viewed_.insert(object.parent()->index());
        } else if (kind == Kind::link) {
            has_nvlinks_ = has_nvlinks_ || has_value(object, attr::link_type, "nvlink");
        }
    }
}

std::vector<ObjectBuilder> GpuSite::gpus() const {
    std::vector<ObjectBuilder> found;
    for (const auto& [address, function] : functions_) {
        const bool is_nvidia =
            has_value(function, attr::pci_vendor, nvidia_vendor) || function.find(attr::pci_vendor) == nullptr;
        const bool is_bound = function.find(attr::driver) == nullptr || has_value(function, attr::driver, "nvidia");
        if (has_view(function) ||
            (is_nvidia && is_bound && !is_excluded(function) && base_class_of(function) == 0x03)) {
            found.push_back(function);
        }
    }
    return found;
}

std::vector<ObjectBuilder> GpuSite::card_of(ObjectBuilder function) const {
    PciAddress address = *function.find(attr::address);
    std::vector<ObjectBuilder> card;
    for (address.function = 0; address.function < 8; ++address.function) {
        if (const auto sibling = this->function(address)) {
            card.push_back(*sibling);
        }
    }
    return card;
}

std::optional<ObjectBuilder> GpuSite::nic_named(std::string_view name) const {
    const auto address = address_in_name(name);
    const auto named = value_at(nics_, std::string(name));
    return named || !address ? named : function(*address);
}

ObjectBuilder GpuSite::add_function(PciAddress address) {
    const std::pair<std::uint64_t, std::uint64_t> bus(address.domain, address.bus);
    if (!host_bridges_.contains(bus)) {
        const ObjectBuilder bridge = machine().add(Kind::host_bridge);
        bridge.set(attr::domain, address.domain);
        bridge.set(attr::bus, address.bus);
        bridge.set(attr::origin, "invented");
        host_bridges_.emplace(bus, bridge);
    }
    const ObjectBuilder function = host_bridges_.at(bus).add(Kind::pci);
    function.set(attr::address, address);
    functions_.emplace(address, function);
    return function;
}

ObjectBuilder GpuSite::add_gpu(PciAddress address) {
    const ObjectBuilder gpu = add_function(address);
    gpu.set(attr::pci_class, 0x0302);
    gpu.set(attr::pci_vendor, nvidia_vendor);
    return gpu;
}

void GpuSite::name_nic(ObjectBuilder nic, const std::string& name) {
    if (nics_.emplace(name, nic).second) {
        nic.add(Kind::rdma).set(attr::name, name);
    }
}

void GpuSite::set_unread(ObjectBuilder gpu, std::string_view topic, std::optional<std::string_view> reason) {
    const auto earlier = value_at(unread_, {gpu.index(), std::string(topic)});
    if (earlier && !reason) {
        earlier->remove();
    } else if (!earlier && reason) {
        const ObjectBuilder unread = gpu.add(Kind::unread);
        unread.set(attr::topic, topic);
        unread.set(attr::reason, reason);
        unread_.emplace(std::pair(gpu.index(), topic), unread);
    }
}

void remove_idle_inventions(Builder& builder) {
    const auto is_invention = [](ObjectBuilder object) {
        return kinds::pci_tree.contains(object.kind()) && has_value(object, attr::origin, "invented");
    };
    std::vector<bool> needed(builder.size());
    for (std::uint32_t index = 1; index < builder.size(); ++index) {
        const ObjectBuilder object = builder.object(index);
        for (auto above = object.parent();
             object.kind() == Kind::pci && !is_invention(object) && above && !needed[above->index()];
             above = above->parent()) {
            needed[above->index()] = true;
        }
    }
    for (std::uint32_t index = 1; index < builder.size(); ++index) {
        if (!needed[index] && is_invention(builder.object(index))) {
            builder.object(index).remove();
        }
    }
}

}  // namespace topofile::reports
