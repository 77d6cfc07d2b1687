#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/gpu_products.hpp"
#include "model/gpu_runtime.hpp"
#include "model/network.hpp"
#include "model/nicknames.hpp"
#include "model/pci_tree.hpp"
#include "model/selector.hpp"
#include "render/block/drafting.hpp"
#include "render/block/products.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing::block {
namespace {

/// The widest name that a box is made for, and that which it has room for in a crowded picture.
constexpr int widest_name = 120;
constexpr int widest_narrow_name = 48;

std::string clipped(std::string_view name) {
    const std::string first(take_line(name, widest_name, Font::label, Medium::pixels));
    return name.empty() ? first : first + "...";
}

/// The numbers that users know the GPUs by, by index: their runtime's if it has one for each, or else those of `gpu:N`.
std::map<std::uint32_t, std::uint32_t> number_gpus(const Topology& topology) {
    const GpuNames names(topology);
    std::map<std::uint32_t, std::uint32_t> by_runtime;
    std::map<std::uint32_t, std::uint32_t> by_address;
    std::set<std::uint64_t> different;
    std::size_t cards = 0;
    for (const Object gpu : topology.gpus()) {
        by_address.emplace(gpu.index(), by_address.size());
        const GpuNames::Name* const name = names.find(gpu);
        const auto number = name != nullptr ? parse_unsigned(name->number) : std::nullopt;
        cards += is_integrated(gpu) ? 0 : 1;
        if (number && number <= CpuSet::highest && !is_integrated(gpu) && different.insert(*number).second) {
            by_runtime.emplace(gpu.index(), *number);
        }
    }
    return by_runtime.size() == cards ? by_runtime : by_address;
}

/// What the OS calls a card: `mlx5_0`, `hsi2`, `nvme1`, or `mlx5_0/1` for two functions. Empty if it has no name.
std::string card_name(const std::vector<Object>& functions) {
    std::vector<std::string> names;
    for (const Object function : functions) {
        const auto controllers = children_of_kind(function, Kind::nvme);
        std::vector<std::string> own = function.kind() != Kind::pci ? std::vector{text_of(function, attr::name)}
                                       : controllers.empty()        ? os_names(function)
                                                             : std::vector{text_of(controllers.front(), attr::name)};
        // A controller with many disks is not the first of them.
        if (!own.empty() && (own.size() == 1 || role_of(function) != Role::drive)) {
            names.push_back(std::move(own.front()));
        }
    }
    std::ranges::sort(names, {}, [](const std::string& name) { return std::pair(name.size(), name); });
    if (names.size() != 2) {
        return names.size() == functions.size() ? os_name_list(names) : "";
    }
    const std::size_t stem = names[0].find_last_not_of("0123456789") + 1;
    const bool one_stem = names[1].starts_with(names[0].substr(0, stem)) && parse_unsigned(names[1].substr(stem));
    return one_stem ? names[0] + "/" + names[1].substr(stem) : names[0];
}

bool leads_to_cxl(const Branch& branch) {
    return branch.shape == Shape::hub ? std::ranges::all_of(branch.below, leads_to_cxl) : branch.face.tone == Tone::cxl;
}

class DeviceNames {
public:
    explicit DeviceNames(Draft& draft)
        : draft_(draft), gpu_numbers_(number_gpus(draft.topology)), products_(draft, all_branches(draft.diagram)) {}

    void run() {
        const auto tidy = [&](Site& site) { tidy_up(site.branches); };
        each_site(draft_.diagram.hosts, tidy);
        if (draft_.diagram.bus) {
            tidy(*draft_.diagram.bus);
        }
        const std::vector<Branch*> branches = all_branches(draft_.diagram);
        for (const Branch* const branch : branches) {
            if (branch->shape == Shape::hub || branch->face.tone == Tone::gpu || name_of_card(*branch).empty()) {
                products_.note_sort(*branch, sort_word(*branch));
            }
        }
        for (Branch* const branch : branches) {
            if (branch->shape == Shape::hub) {
                word_switch(*branch);
            } else if (branch->face.tone == Tone::gpu) {
                word_gpu(*branch);
            } else {
                word_card(*branch);
            }
            for (Lines& lines : branch->face.wordings) {
                std::ranges::transform(branch->differences, std::back_inserter(lines), clipped);
            }
        }
        products_.write_key(branches);
        note_numbering();
    }

private:
    /// Folds the cards that are alike, and puts everything in the order of the GPUs' numbers.
    void tidy_up(std::vector<Branch>& siblings) {
        for (Branch& branch : siblings) {
            tidy_up(branch.below);
            if (branch.below.size() == 1 && branch.below.front().shape == Shape::leaf && !branch.face.is_marked()) {
                products_.note_switch_above(branch.below.front());
                branch = Branch(std::move(branch.below.front()));
            }
        }
        if (draft_.options.fold) {
            fold_cards(siblings);
        }
        std::ranges::stable_sort(siblings, {}, [&](const Branch& branch) {
            return std::pair(branch.shape == Shape::leaf,
                             branch.shape == Shape::leaf ? products_.rank_of(branch) : first_number(branch));
        });
    }

    /// A ghost has none, and keeps its place among the others by their addresses.
    [[nodiscard]] std::size_t first_number(const Branch& branch) const {
        std::size_t least = SIZE_MAX;
        for (const Branch& below : branch.below) {
            least = std::min(least, first_number(below));
        }
        if (branch.face.tone != Tone::gpu) {
            return least;
        }
        const Object gpu = branch.face.objects.front();
        if (draft_.options.golden) {
            return static_cast<std::size_t>(address_number(gpu));
        }
        return gpu_numbers_.contains(gpu.index()) ? gpu_numbers_.at(gpu.index()) + 1 : 0;
    }

    void fold_cards(std::vector<Branch>& siblings) const {
        const auto folds = [&](const Branch& card) {
            const auto is_single = [&](Object function) { return draft_.outliner.singles_out(function); };
            return card.shape == Shape::leaf && !card.face.ghost && !card.face.is_marked() &&
                   std::ranges::none_of(card.face.objects, is_single);
        };
        std::map<std::pair<std::size_t, Lines>, std::vector<Branch*>> alike;
        for (Branch& card : siblings) {
            if (folds(card)) {
                alike[{card.product, card.differences}].push_back(&card);
            }
        }
        for (const auto& [sort, cards] : alike) {
            Branch& kept = *cards.front();
            const bool keeps_names =
                cards.size() == 2 && kept.copies == 1 && !draft_.economy.folded_pairs && !name_of_card(kept).empty();
            for (Branch* const card : std::span(cards).subspan(keeps_names ? 2 : 1)) {
                std::ranges::move(card->face.objects, std::back_inserter(kept.face.objects));
                std::ranges::move(card->face.notes, std::back_inserter(kept.face.notes));
                kept.copies += std::exchange(card->copies, 0);
            }
        }
        std::erase_if(siblings, [](const Branch& card) { return card.copies == 0; });
    }

    [[nodiscard]] std::string name_of_card(const Branch& card) const {
        const auto alias = card.face.objects.front().get(attr::alias);
        // Folded NICs keep their names if those make one range. An EFA's is only its address.
        const bool named = (card.copies == 1 || (card.face.tone == Tone::nic && card.face.objects.size() > 2)) &&
                           network_of(card.face.objects.front()) != "EFA";
        std::string name = alias ? std::string(*alias) : named ? card_name(card.face.objects) : "";
        name = !alias && name.find_first_of(", ") != std::string::npos ? "" : name;
        const int width = text_width(name, Font::label, Medium::pixels);
        return alias                                                                                     ? clipped(name)
               : draft_.economy.terse || width > (draft_.economy.narrow_words ? widest_narrow_name : 80) ? ""
                                                                                                         : name;
    }

    /// What a box says that has no name of its own.
    [[nodiscard]] std::string sort_word(const Branch& branch) const {
        const Object first = branch.face.objects.front();
        if (branch.shape == Shape::hub) {
            return !is_switch(first) ? "PCI bridge" : leads_to_cxl(branch) ? "CXL switch" : "PCIe switch";
        }
        if (branch.face.tone == Tone::gpu) {
            return is_integrated(first) ? "iGPU" : "GPU";
        }
        std::string word = nickname_of(first);
        if ((draft_.economy.narrow_words && text_width(word, Font::label, Medium::pixels) > widest_narrow_name) ||
            (draft_.economy.terse && word.size() > 4)) {
            word = branch.face.tone == Tone::nic ? "NIC" : branch.face.tone == Tone::accelerator ? "Accel" : word;
        }
        return clipped(word);
    }

    void word_card(Branch& card) {
        std::string name = name_of_card(card);
        if (!name.empty()) {
            card.face.wordings = always({name});
            products_.note_name(card, name);
            return;
        }
        name = products_.mark_of(card);
        const std::string times = card.copies > 1 ? fmt::format("× {}", card.copies) : "";
        const Lines line{std::string(trim(name + " " + times))};
        card.face.wordings = {{line, line, {name, times}, {name, times}}};
    }

    void word_gpu(Branch& branch) {
        const Object gpu = branch.face.objects.front();
        const bool numbered = !branch.face.ghost && !is_integrated(gpu) && gpu_numbers_.contains(gpu.index());
        const std::string word = products_.mark_of(branch);
        const std::string stem = word.substr(0, word.find('*'));
        const std::string number =
            numbered ? fmt::to_string(gpu_numbers_.at(gpu.index())) + word.substr(stem.size()) : "";
        const std::string line = numbered ? stem + " " + number : word;
        const auto name_of_part = [](Object part) { return text_of(part, attr::name); };
        const std::vector<Object> parts = partitions_of(gpu);
        const std::string names = os_name_list(mapped(parts, name_of_part));
        const std::string alias = clipped(text_of(gpu, attr::alias));
        const std::string count = parts.empty() ? "" : count_of(parts.size(), "part");
        const Lines two{numbered ? stem : word, number};
        branch.face.wordings = {{{line, alias, names}, {line, alias, names.size() <= 10 ? names : count}, two, two}};
        for (const Note& note : branch.face.notes) {
            for (const std::uint32_t rank : note.ranks) {
                branch.face.shares.push_back({.rank = rank});
            }
        }
    }

    void word_switch(Branch& hub) {
        const std::string word = products_.mark_of(hub);
        const std::string stars = word.substr(std::min(word.find('*'), word.size()));
        const std::string line = sort_word(hub) + stars;
        hub.face.wordings = {{{line}, {line}, {"Switch" + stars}, {(leads_to_cxl(hub) ? "CXL" : "PCIe") + stars}}};
    }

    void note_numbering() {
        const auto gpus = draft_.topology.gpus();
        for (std::uint32_t place = 0; place < gpus.size(); ++place) {
            if (const auto number = gpu_numbers_.find(gpus[place].index());
                number != gpu_numbers_.end() && number->second != place && !draft_.outliner.hides("gpu")) {
                draft_.diagram.footnotes.emplace_back("GPUs are numbered as by their runtime, not by PCI address");
                return;
            }
        }
    }

    Draft& draft_;
    std::map<std::uint32_t, std::uint32_t> gpu_numbers_;
    Products products_;
};

}  // namespace

void name_devices(Draft& draft) { DeviceNames(draft).run(); }

}  // namespace topofile::drawing::block
