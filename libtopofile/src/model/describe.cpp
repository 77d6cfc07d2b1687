#include "model/describe.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "model/network.hpp"
#include "model/pci_tree.hpp"
#include "model/pci_words.hpp"
#include "model/pcie_link.hpp"
#include "model/product_names.hpp"
#include "model/selector.hpp"
#include "model/slots.hpp"
#include "model/twins.hpp"
#include "model/values.hpp"

namespace topofile {
namespace {

std::string_view kind_noun(Object object) {
    return object.kind() == Kind::unknown ? element_name(object) : noun_for(object.kind());
}

/// Single spaces, and no trademark signs.
std::string tidy(std::string_view name) {
    std::string text(name);
    for (const std::string_view sign : {"(R)", "(r)", "(TM)", "(tm)"}) {
        for (std::size_t at = text.find(sign); at != std::string::npos; at = text.find(sign, at)) {
            text.replace(at, sign.size(), " ");
        }
    }
    return fmt::format("{}", fmt::join(words(text), " "));
}

std::string with_vendor(std::string_view vendor, const std::string& product) {
    const bool says_so = to_lower(product).find(to_lower(vendor.substr(0, vendor.find(' ')))) != std::string::npos;
    return says_so ? product : fmt::format("{} {}", vendor, product);
}

std::string child_model(Object function, Kind kind) {
    for (const Object child : function.children()) {
        if (const auto model = child.kind() == kind ? child.get(attr::model) : std::nullopt;
            model && !trim(*model).empty()) {
            return tidy(*model);
        }
    }
    return "";
}

/// `pci.ids` gives the chip, then the product in brackets: `GH100 [H100 SXM5 80GB]`.
std::string listed_name(Object function) {
    std::string_view name = function.get(attr::device_name).value_or("");
    const std::size_t open = name.rfind('[');
    if (open != std::string_view::npos && name.ends_with(']')) {
        const std::string_view product = name.substr(open + 1, name.size() - open - 2);
        // Elsewhere the brackets hold a remark, such as `[AHCI mode]`.
        const Role role = role_of(function);
        if (role == Role::gpu || role == Role::gpu_switch || name.find("Family [") != std::string_view::npos ||
            name.starts_with("MT")) {
            name = product;
        }
    }
    return tidy(name);
}

/// What the function, its runtime, `pci.ids` or our own list calls it; empty if none does.
std::string given_name(Object function) {
    std::string product = tidy(function.get(attr::model).value_or(""));
    if (product.empty() && role_of(function) == Role::gpu) {
        product = child_model(function, Kind::compute);
    }
    if (product.empty()) {
        // A drive's own name says more than that of its controller, whose maker may be another.
        if (std::string drive = child_model(function, Kind::nvme); !drive.empty()) {
            return drive;
        }
        product = listed_name(function);
    }
    if (product.empty()) {
        product = known_product(function);
    }
    return product.empty() ? "" : with_vendor(short_vendor_name(function), product);
}

std::string function_name(Object function) {
    if (std::string name = given_name(function); !name.empty()) {
        return name;
    }
    const std::string vendor = short_vendor_name(function);
    const std::string noun(class_noun(function));
    const auto vendor_id = function.get(attr::pci_vendor);
    const auto device_id = function.get(attr::pci_device);
    return vendor_id && device_id
               ? fmt::format("{}{}{} [{:04x}:{:04x}]", vendor, vendor.empty() ? "" : " ", noun, *vendor_id, *device_id)
               : with_vendor(vendor, noun);
}

/// A machine that was put together from parts goes by its board.
std::string machine_name(Object machine) {
    const bool by_board = is_placeholder(machine.get(attr::model).value_or(""));
    const std::string_view vendor = machine.get(by_board ? attr::board_vendor : attr::vendor).value_or("");
    return with_vendor(is_placeholder(vendor) ? "" : tidy(vendor),
                       tidy(*machine.get(by_board ? attr::board_model : attr::model)));
}

std::string link_name(Object link) {
    constexpr std::pair<std::string_view, std::string_view> names[]{
        {"nvlink", "NVLink"}, {"xgmi", "xGMI"}, {"xelink", "Xe Link"}, {"c2c", "NVLink-C2C"}, {"pcie", "PCIe link"}};
    const std::string_view type = *link.get(attr::link_type);
    const auto* const found = std::ranges::find(names, type, &std::pair<std::string_view, std::string_view>::first);
    return std::string(found != std::end(names) ? found->second : type);
}

/// What there is to pull for an object: the function of an OS device, or the one card below a port.
Object part_of(Object object) {
    const Object function = function_of(object);
    return faces_down(function) ? link_of(function).device : function;
}

/// The order in which a person would name a function by its devices.
int familiarity(Object device) {
    switch (device.kind()) {
        case Kind::compute:
            // These runtimes' numbers do not shift with the environment.
            return device.get(attr::runtime) == "nvml" || device.get(attr::runtime) == "rsmi" ? 0 : 1;
        case Kind::rdma:
            return 2;
        case Kind::net:
            return 3;
        default:
            return 4;
    }
}

}  // namespace

std::string cache_name(Object cache) { return 'L' + selector_word(cache).substr(1); }

std::string product_name(Object object) {
    switch (object.kind()) {
        case Kind::pci:
            return function_name(object);
        case Kind::cache:
            return cache_name(object) + " cache";
        case Kind::link:
            return link_name(object);
        case Kind::group:
        case Kind::misc:
            return std::string(object.get(attr::subtype).value_or(object.get(attr::name).value_or(kind_noun(object))));
        case Kind::machine:
            return has_model(object) ? machine_name(object) : std::string(kind_noun(object));
        case Kind::package:
        case Kind::nvme:
        case Kind::block:
        case Kind::compute:
            if (std::string model = tidy(object.get(attr::model).value_or("")); !model.empty()) {
                return model;
            }
            break;
        default:
            break;
    }
    return std::string(kind_noun(object));
}

bool has_product_name(Object function) { return !given_name(function).empty(); }

std::vector<std::string> os_names(Object function) {
    std::vector<Object> devices;
    KindSet present;
    for (const Object child : function.children()) {
        if (kinds::os_devices.contains(child.kind()) && child.get(attr::name)) {
            devices.push_back(child);
            present = present | KindSet{child.kind()};
        }
    }
    std::ranges::stable_sort(devices, {}, familiarity);
    std::vector<std::string> names;
    for (const Object device : devices) {
        const bool redundant = (device.kind() == Kind::drm && present.contains(Kind::compute)) ||
                               (device.kind() == Kind::nvme && present.contains(Kind::block));
        if (!redundant) {
            names.emplace_back(*device.get(attr::name));
        }
    }
    return names;
}

std::string describe(Object object) {
    std::vector<std::string> details;
    if (const auto alias = object.get(attr::alias)) {
        details.emplace_back(*alias);
    }
    const auto function = enclosing(object, Kind::pci);
    if (auto role = function ? role_selector(*function) : std::nullopt) {
        details.push_back(std::move(*role));
    }
    if (function == object) {
        // A DRM node's number means little to a GPU's users.
        const bool only_drm = role_of(object) == Role::gpu && children_of_kind(object, Kind::compute).empty();
        if (std::vector<std::string> names = os_names(object); !names.empty() && !only_drm) {
            details.push_back(std::move(names.front()));
        }
    }
    if (std::string slot = slot_words(part_of(object)); !slot.empty()) {
        details.push_back(std::move(slot));
    }
    const bool has_place = function || object.kind() == Kind::host_bridge || kinds::cpu_tree.contains(object.kind());
    if (const auto node = has_place ? home_node(object) : std::nullopt) {
        details.push_back(node->selector());
    }
    return details.empty() ? product_name(object)
                           : fmt::format("{} ({})", product_name(object), fmt::join(details, ", "));
}

std::string short_name(Object object) {
    if (const auto alias = object.get(attr::alias)) {
        return std::string(*alias);
    }
    return role_selector(object).value_or(object.selector());
}

std::string part_label(Object object) {
    const bool by_os_name = object.kind() == Kind::pci && role_of(object) != Role::gpu && !object.get(attr::alias);
    const std::vector<std::string> names = by_os_name ? os_names(object) : std::vector<std::string>();
    const std::string name = names.empty() ? short_name(object) : names.front();
    std::vector<std::string> place;
    if (std::string slot = slot_words(part_of(object)); !slot.empty()) {
        place.push_back(std::move(slot));
    }
    if (object.kind() == Kind::pci && name != object.selector()) {
        place.push_back(object.get(attr::address)->to_string());
    }
    return place.empty() ? name : fmt::format("{} ({})", name, fmt::join(place, ", "));
}

std::vector<std::string> port_facts(Object nic) {
    std::vector<std::string> facts;
    for (const Object port : ports_of(nic)) {
        if (is_up(port) == false) {
            facts.push_back(port.kind() == Kind::port
                                ? fmt::format("port {} {}", *port.get(attr::id), *port.get(attr::state))
                                : std::string(*port.get(attr::state)));
        } else if (const auto rate = rate_of(port); rate > 0U) {
            facts.push_back(format_rate(*rate));
        }
    }
    return facts;
}

std::string chassis_serial_of(const Topology& topology) {
    const Object machine = topology.machine();
    return std::string(machine.get(attr::chassis_serial).value_or(machine.get(attr::serial).value_or("")));
}

PartLocation location_of(Object object) {
    const Object part = part_of(object);
    PartLocation location{.slot = slot_name(part)};
    // A drive says who it is through its controller. One of a controller's many disks speaks only for itself.
    const auto speaks = [&](Object child) { return child.kind() == Kind::nvme || child.kind() == Kind::cxl_memdev; };
    const auto child = std::ranges::find_if(part.children(), speaks);
    const Object named = object.kind() == Kind::block && object.get(attr::serial)     ? object
                         : part.kind() == Kind::pci && child != part.children().end() ? *child
                                                                                      : part;
    if (part.kind() != Kind::machine) {
        const std::string_view of_part = named == object ? "" : part.get(attr::serial).value_or("");
        location.serial = named.get(attr::label_serial).value_or(named.get(attr::serial).value_or(of_part));
    }
    if (KindSet{Kind::dimm, Kind::nvme, Kind::block}.contains(named.kind())) {
        location.part_number = trim(named.get(attr::model).value_or(""));
    } else {
        location.part_number = part.get(attr::part_number).value_or(board_id_of(part).value_or(""));
    }
    return location;
}

}  // namespace topofile
