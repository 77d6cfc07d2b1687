#include "render/block/products.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/gpu_products.hpp"
#include "model/network.hpp"
#include "model/nicknames.hpp"
#include "model/sources.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing::block {
namespace {

/// More speeds than this cannot be told by the widths of wires.
constexpr std::size_t most_widths = 3;

std::string capacity_text(Object device) {
    if (!partitions_of(device).empty() && !device.get(attr::gpu_memory)) {
        return "";
    }
    std::uint64_t disks =
        device.kind() == Kind::block || device.kind() == Kind::dax ? device.get(attr::size).value_or(0) : 0;
    std::string memory = bytes_of(device, attr::gpu_memory);
    for (const Object piece : device.descendants()) {
        memory = memory.empty() ? bytes_of(piece, attr::gpu_memory) : memory;
        disks += (piece.kind() == Kind::block ? piece.get(attr::size).value_or(0) : 0) +
                 piece.get(attr::ram_size).value_or(0) + piece.get(attr::pmem_size).value_or(0);
    }
    return disks > 0 ? format_bytes(disks) : memory;
}

std::string product_text(const Branch& branch) {
    const Object device = branch.face.objects.front();
    if (branch.shape == Shape::hub) {
        // Its ids alone would tell a reader nothing.
        return has_product_name(device) && !is_invented(device) ? product_name(device) : "";
    }
    const std::string name = product_name(device);
    const std::string_view network = network_of(device);
    const std::size_t parts = partitions_of(device).size();
    const std::string mode = text_of(device, attr::partition_mode);
    // RCCL's files give a GPU no ids, but its architecture.
    const auto views = role_of(device) == Role::gpu && !has_product_name(device)
                           ? children_of_kind(device, Kind::compute)
                           : std::vector<Object>();
    return phrases({name, views.empty() ? "" : text_of(views.front(), attr::gpu_architecture),
                    name.find(network) == std::string::npos ? std::string(network) : "", capacity_text(device),
                    parts == 0 ? "" : count_of(parts, "partition") + (mode.empty() ? "" : " (" + mode + ")")});
}

/// `2 × 100 Gb/s` for the ports that are up, and `down` where none is. Empty if the input does not say.
std::string port_text(const Branch& branch) {
    std::map<std::uint64_t, std::size_t> rates;
    bool down = false;
    bool up = false;
    for (const Object function : branch.face.objects) {
        for (const Object port : ports_of(function)) {
            down = down || is_up(port) == false;
            up = up || is_up(port) != false;
            if (is_up(port) != false && rate_of(port) > 0U) {
                ++rates[*rate_of(port)];
            }
        }
    }
    if (rates.empty()) {
        return down && !up ? "down" : "";
    }
    const auto [rate, count] = *rates.rbegin();
    return (count > 1 ? fmt::format("{} × ", count) : "") + format_rate(rate);
}

}  // namespace

Products::Products(Draft& draft, std::span<Branch* const> branches) : draft_(draft) {
    std::map<std::tuple<Tone, std::string, bool>, std::size_t> places;
    std::vector<std::vector<Branch*>> members;
    for (Branch* const branch : branches) {
        std::string text = product_text(*branch);
        // A switch above switches is no twin of those.
        const bool upper = std::ranges::count(branch->below, Shape::hub, &Branch::shape) > 0;
        const auto [place, is_new] = places.try_emplace({branch->face.tone, text, upper}, products_.size());
        if (is_new) {
            products_.push_back(
                {.tone = branch->face.tone, .example = branch->face.objects.front(), .text = std::move(text)});
            members.emplace_back();
        }
        branch->product = place->second;
        ++products_[place->second].cards;
        if (!branch->face.ghost) {
            members[place->second].push_back(branch);
        }
    }
    for (std::size_t index = 0; index < products_.size(); ++index) {
        find_usual(products_[index], members[index]);
    }
}

void Products::find_usual(Product& product, std::span<Branch* const> members) {
    // Of two that are as common, the faster is the usual one, as faults take away.
    std::map<std::string, std::pair<std::size_t, double>> speeds;
    std::map<std::string, std::pair<std::size_t, double>> rates;
    for (const Branch* const member : members) {
        auto& speed = speeds[member->lead.speed];
        speed = {speed.first + (member->lead.speed.empty() ? 0 : 1), member->lead.bytes_per_s};
        if (speed >= speeds[product.lead.speed]) {
            product.lead = member->lead;
        }
        const std::string text = port_text(*member);
        auto& rate = rates[text];
        rate = {rate.first + (text.empty() ? 0 : 1), wire_bytes_per_s(member->face.objects.front()).value_or(0)};
        if (rate >= rates[product.rate]) {
            product.rate = text;
        }
    }
    for (Branch* const member : members) {
        const std::string& speed = member->lead.speed;
        if (!speed.empty() && speed != product.lead.speed) {
            const std::size_t last = speed.rfind(phrase_separator);
            member->differences.push_back(last == std::string::npos ? speed
                                                                    : speed.substr(last + phrase_separator.size()));
        }
        if (std::string text = port_text(*member); !text.empty() && text != product.rate) {
            member->differences.push_back(std::move(text));
        }
    }
}

std::size_t Products::rank_of(const Branch& branch) const {
    const Product& product = products_[branch.product];
    const bool rare = product.tone != Tone::drive && product.cards * 2 < draft_.topology.gpus().size();
    const bool on_fabric = fabric_of(product.example) != Fabric::none;
    const std::size_t sort = (rare ? tone_count : 0) + static_cast<std::size_t>(product.tone);
    return (sort * 2 + (on_fabric ? 0 : 1)) * products_.size() + branch.product;
}

std::string Products::mark_of(const Branch& branch) {
    Product& own = products_[branch.product];
    if (!own.word.empty()) {
        return own.word;
    }
    // Switches of one model may be two products. A star needs an entry in the key.
    std::vector<std::pair<std::string_view, std::size_t>> models;
    for (const Product& other : products_) {
        if (other.sort == own.sort && other.tone == own.tone && !other.text.empty() && has_entry(own.tone)) {
            const auto model = std::ranges::find(models, other.text, &decltype(models)::value_type::first);
            (model != models.end() ? *model : models.emplace_back(other.text, 0)).second += other.cards;
        }
    }
    std::ranges::stable_sort(models, std::greater(), &decltype(models)::value_type::second);
    const auto model = std::ranges::find(models, own.text, &decltype(models)::value_type::first);
    const auto stars = model != models.end() ? static_cast<std::size_t>(model - models.begin()) : 0;
    return own.word = own.sort + (stars > 2 ? fmt::format("*{}", stars) : std::string(stars, '*'));
}

bool Products::has_entry(Tone tone) const {
    return !draft_.economy.short_key || tone == Tone::gpu || tone == Tone::nic || tone == Tone::cxl;
}

std::string Products::entry_of(const Product& product, bool has_rivals, bool with_link) const {
    std::vector<std::string> names = product.names;
    std::ranges::sort(names, {}, [](const std::string& name) { return std::pair(name.size(), name); });
    if (!product.word.empty()) {
        names.push_back(product.word);
    }
    std::string name = os_name_list(names);
    if (constexpr std::size_t most_commas = 2; static_cast<std::size_t>(std::ranges::count(name, ',')) > most_commas) {
        name = names.front() + " ... " + names.back();
    }
    const bool plain =
        product.tone == Tone::pci_switch || (product.names.empty() && product.text.find(name) != std::string::npos);
    name = product.word != product.sort || (!plain && (has_rivals || draft_.needs_names())) ? name + ": " : "";
    // Beside a GPU's memory, a bare `2 GB/s` would seem to be the speed of that.
    const std::string link = (product.tone == Tone::pci_switch ? "" : "PCIe ") + product.lead.speed;
    const bool brief = draft_.economy.short_key;
    return name + phrases({product.text, product.rate == "down" ? "" : product.rate,
                           product.behind_switch == product.cards && !brief ? "behind a switch" : "",
                           with_link && !product.lead.of_fabric && !product.lead.speed.empty() ? link : ""});
}

void Products::write_key(std::span<Branch* const> branches) {
    std::set<std::size_t> drawn;
    std::map<std::string, double> speeds;
    std::set<std::string> cpu_links;
    for (const Branch* const branch : branches) {
        const Lead& usual = products_[branch->product].lead;
        drawn.insert(branch->product);
        if (usual.of_fabric) {
            cpu_links.insert(usual.speed);
        } else if (!branch->face.ghost) {
            speeds.emplace(usual.speed, usual.bytes_per_s);
        }
    }
    std::vector<std::pair<std::string, double>> by_speed(speeds.begin(), speeds.end());
    std::ranges::stable_sort(by_speed, std::greater(), &std::pair<std::string, double>::second);
    const bool by_width = !draft_.in_cells() && speeds.size() <= most_widths && !speeds.contains("");
    const auto width_of = [&](const Lead& lead) {
        const auto faster =
            std::ranges::count_if(by_speed, [&](const auto& speed) { return speed.second > lead.bytes_per_s; });
        const auto named = std::ranges::find(by_speed, lead.speed, &std::pair<std::string, double>::first);
        const auto place = named != by_speed.end() ? named - by_speed.begin() : faster;
        constexpr std::array<int, most_widths> widths{4, 2, 1};
        return by_speed.size() == most_widths ? widths.at(std::min<std::size_t>(place, most_widths - 1))
               : place == 0                   ? 3
                                              : 1;
    };
    for (Branch* const branch : branches) {
        branch->lead.width = branch->lead.of_fabric ? 5 : by_width && !branch->face.ghost ? width_of(branch->lead) : 2;
    }

    std::vector<KeyEntry>& key = draft_.diagram.key;
    std::set<std::string> said;
    for (const std::size_t index : drawn) {
        const Product& product = products_[index];
        // The commonest of a sort is what the others are told from.
        const auto is_rival = [&](std::size_t other) {
            return other != index && products_[other].tone == product.tone && products_[other].cards >= product.cards;
        };
        std::string text = entry_of(product, std::ranges::any_of(drawn, is_rival), !by_width);
        if (!text.empty() && text != "GPU" && text != "NIC" && has_entry(product.tone) && said.insert(text).second) {
            const bool bare_switch = product.tone == Tone::pci_switch && product.text.empty();
            key.push_back({.tone = product.tone, .text = bare_switch ? "PCIe switch · " + text : std::move(text)});
        }
    }
    std::ranges::stable_sort(
        key, {}, [](const KeyEntry& entry) { return std::pair(entry.tone == Tone::pci_switch, entry.tone); });
    for (const std::string& link : cpu_links) {
        key.push_back({.swatch = Swatch::fabric_wire, .text = link, .wire_width = 5});
    }
    for (const auto& [speed, bytes] : by_width ? by_speed : decltype(by_speed)()) {
        key.push_back({.swatch = Swatch::wire,
                       .text = "PCIe " + speed,
                       .wire_width = width_of({.speed = speed, .bytes_per_s = bytes})});
    }
}

}  // namespace topofile::drawing::block
