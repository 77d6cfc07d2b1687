#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "model/affinity.hpp"
#include "model/pci_tree.hpp"
#include "render/block/drafting.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing::block {
namespace {

constexpr std::size_t few_marks = 3;
constexpr std::size_t most_names = 4;

/// A to Z, then AA.
std::string letter_of(std::size_t index) {
    constexpr std::size_t letters = 26;
    return (index < letters ? "" : letter_of(index / letters - 1)) + static_cast<char>('A' + index % letters);
}

std::vector<Face*> all_faces(Diagram& diagram) {
    std::vector<Face*> faces = mapped(diagram.shared, [](SharedMemory& memory) { return &memory.face; });
    each_site(diagram.hosts, [&](Site& site) {
        faces.push_back(&site.face);
        for (Face& memory : site.memories) {
            faces.push_back(&memory);
        }
    });
    for (Branch* const branch : all_branches(diagram)) {
        faces.push_back(&branch->face);
    }
    for (Face& memory : diagram.far_memories) {
        faces.push_back(&memory);
    }
    return faces;
}

/// A box is too small for the words of a mark, so it gets a letter. Equal marks share one.
void list_marks(Draft& draft, const std::vector<Face*>& faces) {
    struct Listing {
        Note note;
        std::vector<Face*> faces{};
    };
    std::vector<Listing> listings;
    std::map<std::string, std::size_t> places;
    const auto list = [&](Note& note, Face* face) {
        note.text = draft.in_cells() ? note.text : with_arrows(note.text);
        const auto [place, is_new] = places.try_emplace(note.text, listings.size());
        Listing& listing = is_new ? listings.emplace_back(Listing{.note = note}) : listings[place->second];
        if (face != nullptr && (listing.faces.empty() || listing.faces.back() != face)) {
            listing.faces.push_back(face);
        }
    };
    for (Face* const face : faces) {
        for (Note& note : face->notes) {
            if (note.tone != Tone::rank) {
                list(note, face);
            }
        }
    }
    Diagram& diagram = draft.diagram;
    diagram.notes = draft.outliner.marks.take(draft.topology.machine());
    std::ranges::move(draft.outliner.marks.leftovers(), std::back_inserter(diagram.notes));
    std::ranges::for_each(diagram.notes, [&](Note& note) { list(note, nullptr); });
    std::ranges::stable_sort(listings, std::greater(), [](const Listing& listing) { return listing.note.tone; });

    for (Listing& listing : listings) {
        const std::string letter = letter_of(diagram.marks.size());
        std::vector<std::string> names;
        for (Face* const face : listing.faces) {
            face->letters += face->letters.empty()          ? letter
                             : face->letters.ends_with('+') ? ""
                             : face->letters.size() < 4     ? "," + letter
                                                            : "+";
            if (const Lines& lines = face->wordings[1]; !lines.empty()) {
                names.push_back(face->ghost ? phrases({lines.front(), face->objects.front().selector()})
                                            : lines.front());
            }
        }
        const std::string who = names.size() > most_names
                                    ? fmt::format("{} and {} more", names.front(), names.size() - 1)
                                    : fmt::to_string(fmt::join(names, ", "));
        listing.note.text = phrases({who, listing.note.text});
        diagram.marks.push_back({.letter = letter, .note = std::move(listing.note)});
    }
    if (draft.economy.few_marks && diagram.marks.size() > few_marks + 1) {
        diagram.footnotes.insert(diagram.footnotes.begin(),
                                 fmt::format("No room for the marks {} to {}", diagram.marks[few_marks].letter,
                                             diagram.marks.back().letter));
        diagram.marks.resize(few_marks);
    }
}

void write_summary(Draft& draft) {
    const Topology& topology = draft.topology;
    const auto packages = topology.all(Kind::package);
    const std::size_t cores = topology.all(Kind::core).size();
    const bool even =
        packages.size() > 1 && std::ranges::all_of(packages, [&](Object package) {
            return static_cast<std::size_t>(std::ranges::count(package.descendants(), Kind::core, &Object::kind)) *
                       packages.size() ==
                   cores;
        });
    const std::uint64_t memory = host_memory(topology.machine());
    std::size_t nics = 0;
    for (const Branch* const branch : all_branches(draft.diagram)) {
        nics += branch->face.tone == Tone::nic && !branch->face.ghost ? branch->copies : 0;
    }
    const auto total = [](std::size_t count, std::string_view noun) { return count == 0 ? "" : count_of(count, noun); };
    const CpuSet& offline = offline_cpus_of(topology.machine());
    draft.diagram.summary =
        phrases({cores == 0 ? total(topology.machine().cpus().size(), "CPU")
                 : even     ? fmt::format("{} × {}", packages.size(), count_of(cores / packages.size(), "core"))
                            : count_of(cores, "core"),
                 memory > 0 ? format_bytes(memory) : "", total(topology.gpus().size(), "GPU"),
                 draft.options.only.empty() ? total(nics, "NIC") : "",
                 offline.empty() ? "" : count_of(offline.size(), "CPU") + " offline"});
}

void write_footnotes(Draft& draft, const std::vector<Face*>& faces) {
    std::vector<std::string>& footnotes = draft.diagram.footnotes;
    for (const Face* const face : faces) {
        for (const Object object : face->objects) {
            if (const auto label = object.get(attr::label); label && !face->wordings[1].empty()) {
                footnotes.push_back(fmt::format("{}: {}", face->wordings[1].front(), *label));
            }
        }
    }
    if (std::string unread = left_out_text(draft.topology); !unread.empty() && !draft.economy.short_key) {
        footnotes.push_back(std::move(unread));
    }
    std::vector<std::string> things;
    things.reserve(draft.left_out.size());
    if (!draft.options.only.empty()) {
        things.emplace_back("what was not selected");
    }
    for (const auto& [noun, count] : draft.left_out) {
        things.push_back(count_of(count, noun, noun.ends_with("ch") ? noun + "es" : ""));
    }
    const auto functions = draft.topology.all(Kind::pci);
    const auto is_chipset = [](Object function) { return is_endpoint(function) && is_clutter(function); };
    if (!draft.options.all_io && std::ranges::any_of(functions, is_chipset)) {
        things.emplace_back("the chipset");
    }
    for (const std::string& detail : draft.details_left_out) {
        if (std::ranges::count(things, detail) == 0) {
            things.push_back(detail);
        }
    }
    if (!functions.empty()) {
        things.emplace_back("PCI addresses");
    }
    if (std::ranges::any_of(draft.topology.all(Kind::cache),
                            [](Object cache) { return cache.get(attr::level) < 3U; })) {
        things.emplace_back("small caches");
    }
    if (!things.empty()) {
        footnotes.push_back(fmt::format("Not drawn: {}", fmt::join(things, ", ")));
    }
}

void add_key_of_symbols(Draft& draft, const std::vector<Face*>& faces) {
    std::vector<KeyEntry>& key = draft.diagram.key;
    if (const auto gpu = std::ranges::find_if(faces, [](const Face* face) { return face->memory.has_value(); });
        gpu != faces.end()) {
        key.push_back({.tone = Tone::memory,
                       .text = phrases({"GPU memory as a NUMA node", bytes_of(*(*gpu)->memory, attr::memory)})});
    }
    if (std::ranges::any_of(faces, &Face::ghost)) {
        key.push_back({.swatch = Swatch::ghost, .text = "Only in the golden file"});
    }
    std::ranges::stable_sort(key, {}, [](const KeyEntry& entry) { return entry.swatch == Swatch::wire; });
}

}  // namespace

bool Draft::is_wanted(Object object) const {
    return options.only.empty() || std::ranges::any_of(options.only, [&](Object chosen) {
               if (kinds::cpu_holders.contains(chosen.kind())) {
                   return chosen == home_node(object) ||
                          (!near_cpus(object).empty() && chosen.cpus().includes(near_cpus(object)));
               }
               const auto cards = chosen.kind() == Kind::cxl_region ? cards_of_region(chosen) : std::vector<Object>();
               return !outliner.marks.is_ghost(object) &&
                      (is_within(object, drawn_as(chosen)) || std::ranges::count(cards, object) > 0);
           });
}

std::vector<Branch*> all_branches(Diagram& diagram) {
    std::vector<Branch*> branches;
    const auto gather = [&](Site& site) {
        each_branch(site.branches, [&](Branch& branch) { branches.push_back(&branch); });
    };
    each_site(diagram.hosts, gather);
    if (diagram.bus) {
        gather(*diagram.bus);
    }
    return branches;
}

Diagram make_diagram(Outliner& outliner, const Economy& economy) {
    Draft draft{.outliner = outliner, .economy = economy};
    draft.diagram.title = title_of_page(outliner.topology, outliner.options);
    draft_devices(draft);
    draft_fabrics(draft);
    draft_hosts(draft);
    name_devices(draft);
    name_hosts(draft);
    const std::vector<Face*> faces = all_faces(draft.diagram);
    for (Face* const face : faces) {
        for (Lines& lines : face->wordings) {
            std::erase(lines, "");
        }
    }
    write_summary(draft);
    write_footnotes(draft, faces);
    list_marks(draft, faces);
    add_key_of_symbols(draft, faces);
    return std::move(draft.diagram);
}

}  // namespace topofile::drawing::block
