// Splits lspci's output into listings and functions, and judges what each listing would have shown.
#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <utility>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "capture/reports/lspci_lines.hpp"

namespace topofile::reports {
namespace {

/// Only as lspci writes one. `-PP` puts the bridges above before it.
std::optional<PciAddress> listed_address(std::string_view word) {
    word.remove_prefix(word.rfind('/') + 1);
    const std::size_t size = word.size();
    return size >= 7 && word[size - 2] == '.' && word[size - 5] == ':' ? PciAddress::parse(word) : std::nullopt;
}

/// In the form of `-vmm`, or of `-vm`.
std::optional<PciAddress> record_address(std::string_view line) {
    return line.starts_with("Slot:") || line.starts_with("Device:") ? listed_address(pair_of(line).value)
                                                                    : std::nullopt;
}

/// Prose may start with an address too, but seldom goes on with a short, capitalised phrase and a colon.
std::optional<PciAddress> heading_address(std::string_view line) {
    constexpr std::size_t longest_class = 64;
    const std::size_t blank = line.find(' ');
    const auto address = blank != line.npos ? listed_address(line.substr(0, blank)) : std::nullopt;
    const std::string_view rest = address ? trim(line.substr(blank)) : "";
    const bool fits =
        rest.starts_with('"') || (rest.find(": ") < longest_class && (rest.front() <= 'Z' || rest.find(':') == 4));
    return fits ? address : std::nullopt;
}

/// What people put where they leave lines out: `...`, `[...]`, `<snip>`, `-- snip --`.
bool marks_gap(std::string_view line) {
    constexpr std::size_t longest_mark = 24;
    return line.size() <= longest_mark && !holds(line, ":") &&
           (holds(line, "...") || holds(line, "\u2026") || holds(to_lower(line), "snip"));
}

std::string product_of(const ListedFunction& function) {
    return fmt::format("{:04x}:{:04x}", value_at(function.facts, PciFact::vendor).value_or(0),
                       value_at(function.facts, PciFact::device).value_or(0));
}

void join_function(Scanner& scanner, PciAddress address, ListedFunction&& added, ListedFunction& known) {
    for (const PciFact fact : {PciFact::vendor, PciFact::device, PciFact::serial}) {
        if (known.facts.contains(fact) && added.facts.contains(fact) && known.facts[fact] != added.facts[fact]) {
            const std::string other = fact == PciFact::serial ? "has another serial number" : "is " + product_of(known);
            refuse_other_machine(added.where,
                                 fmt::format("{} is {} here, but {} at {}:{}", address.to_string(), product_of(added),
                                             other, known.where.file, known.where.line));
        }
    }
    for (const PciFact fact : {PciFact::width, PciFact::speed}) {
        const auto earlier = value_at(known.facts, fact);
        const auto later = value_at(added.facts, fact);
        if (earlier && later && earlier != later) {
            known.facts[fact] = std::min(*earlier, *later);
            // A GPU's link changes its speed from one run to the next.
            if (fact == PciFact::width) {
                scanner.warn_repeated(added.where, "the lanes of " + address.to_string());
            }
        }
    }
    known.facts.merge(added.facts);
    known.texts.merge(added.texts);
    if (added.bars.size() > known.bars.size()) {
        known.bars = std::move(added.bars);
    }
    if (added.dump.size() > known.dump.size()) {
        known.dump = std::move(added.dump);
    }
    known.shows_buses |= added.shows_buses;
    known.shows_link |= added.shows_link;
    known.shows_config |= added.shows_config;
    known.shows_driver |= added.shows_driver;
}

class LspciSection final : public Section {
public:
    explicit LspciSection(Scanner& scanner) : scanner_(scanner) {}

    void take(const Line& line) override {
        std::optional<Start> doubtful = std::exchange(doubtful_, std::nullopt);
        if (const auto address = heading_address(line.text)) {
            Start found{.address = *address, .function = {.where = scanner_.at(line)}};
            found.heading = read_heading(trim(line.text.substr(line.text.find(' '))), found.function);
            if (!is_heading(found.heading)) {
                doubtful_ = std::move(found);
                return;
            }
            // Further lines should have followed, so its name has lost its end.
            found.heading.product = line.open && run_.verbose ? "" : found.heading.product;
            start(std::move(found));
            return;
        }
        if (const auto slot = record_address(line.text)) {
            start({.address = *slot, .function = {.where = scanner_.at(line)}, .is_record = true});
            return;
        }
        run_.snipped |= marks_gap(line.text);
        const std::string_view name = pair_of(line.text).name;
        if (doubtful && (name == "00" || name == "Subsystem" || name == "Flags" || name == "Control")) {
            start(std::move(*doubtful));
        }
        // Outside the records of `-vmm`, these are prose.
        const bool is_prose = !is_record_ && (name == "Driver" || name == "Rev");
        if (current_ != nullptr && !is_prose && !read_dump_line(line.text, *current_)) {
            note_form(line.text);
            read_detail(line, scanner_, *current_);
            if (is_record_) {
                take_record_line(line);
            }
        }
    }

    void finish(bool whole) override {
        finish_function();
        if (run_.functions.empty()) {
            return;
        }
        for (auto& [address, function] : run_.functions) {
            judge(function);
        }
        if (ListedFunction& last = run_.functions.rbegin()->second; !whole && !run_.last_has_end) {
            last.shows_driver = false;
            last.bars.resize(last.facts.contains(PciFact::port_type) ? last.bars.size() : 0);
            last.shows_config &= last.dump.size() == extended_config_bytes;
            last.shows_link &= last.facts.contains(PciFact::width) || last.dump.size() >= standard_config_bytes;
        }
        join(whole);
        run_ = {};
    }

private:
    /// The first line of a function.
    struct Start {
        PciAddress address;
        ListedFunction function;
        Heading heading;
        bool is_record = false;
    };

    /// One run of lspci.
    struct Run {
        std::map<PciAddress, ListedFunction> functions;
        bool verbose = false;
        bool registers = false;
        bool drivers = false;
        bool denied = false;
        /// Lines were left out: so far, and before a later function.
        bool snipped = false;
        bool has_gap = false;
        std::size_t longest_dump = 0;
        /// The last function has the lines that lspci prints last.
        bool last_has_end = false;
    };

    [[nodiscard]] static bool is_heading(const Heading& heading) {
        ListedFunction trial;
        settle_ids(heading, pci_ids(), trial);
        return !trial.facts.empty() || trial.texts.contains(PciText::vendor_name) || !pci_ids().is_installed();
    }

    void start(Start found) {
        finish_function();
        if (!run_.functions.empty() && found.address <= run_.functions.rbegin()->first) {
            finish(false);
        }
        scanner_.limit({.number = found.function.where.line}, run_.functions.size() + 1, limits::reported_functions,
                       "PCI functions");
        current_ = &run_.functions.emplace(found.address, std::move(found.function)).first->second;
        heading_ = std::move(found.heading);
        is_record_ = found.is_record;
        run_.has_gap = run_.snipped;
        run_.last_has_end = false;
    }

    void note_form(std::string_view line) {
        const auto [name, value] = pair_of(line);
        const bool names_driver = name == "Kernel driver in use" || name == "Kernel modules" || name == "Driver";
        run_.registers |= name == "Control" || name == "LnkCap";
        run_.verbose |= run_.registers || name == "Flags" || name == "Capabilities";
        run_.denied |= name == "Capabilities" && value == "<access denied>";
        run_.drivers |= names_driver;
        run_.last_has_end |= names_driver;
    }

    /// The lines of `-vmm` that make up a heading.
    void take_record_line(const Line& line) {
        const auto [name, value] = pair_of(line.text);
        if (name == "Class" && heading_.class_text.empty()) {
            heading_.class_text = value;
        } else if (name == "Vendor" || name == "SVendor") {
            vendor_ = value;
        } else if (name == "Device" && heading_.product.empty()) {
            heading_.product = joined_product(vendor_, value);
        } else if (name == "SDevice") {
            read_subsystem(joined_product(vendor_, value), pci_ids(), *current_);
        }
    }

    void finish_function() {
        if (current_ == nullptr) {
            return;
        }
        settle_ids(heading_, pci_ids(), *current_);
        // The registers of a card that has fallen off the bus read as all ones.
        if (value_at(current_->facts, PciFact::revision) == 0xffU && current_->facts.count(PciFact::port_type) == 0) {
            current_->facts.emplace(PciFact::dead, 1);
            current_->facts.erase(PciFact::revision);
            current_->facts.erase(PciFact::interface);
        } else if (!heading_.product.empty()) {
            // lspci leaves out what is zero.
            current_->facts.emplace(PciFact::revision, 0);
            if (run_.verbose) {
                current_->facts.emplace(PciFact::interface, 0);
            }
        }
        run_.longest_dump = std::max(run_.longest_dump, current_->dump.size());
        current_ = nullptr;
        heading_ = {};
    }

    void judge(ListedFunction& function) const {
        const bool filtered = scanner_.asked("grep") || scanner_.asked("egrep");
        const bool registers = run_.registers && !run_.denied && !filtered;
        function.shows_buses = (run_.verbose && !filtered) || run_.longest_dump > 0;
        function.shows_link =
            registers || run_.longest_dump >= standard_config_bytes || function.facts.contains(PciFact::width);
        function.shows_config = registers || run_.longest_dump > standard_config_bytes;
        function.shows_driver = run_.drivers && !filtered;
    }

    /// True if it was filtered, or has lost its start.
    [[nodiscard]] bool is_excerpt() const {
        constexpr auto filters = std::to_array<std::string_view>({"-s", "-d", "grep", "egrep", "tail", "awk", "sed"});
        const auto is_bridge = [](const auto& entry) {
            const auto code = value_at(entry.second.facts, PciFact::class_code);
            return code == 0x0600U || code == 0x0604U;
        };
        const auto& first = *run_.functions.begin();
        // Hyper-V gives each card a domain of its own, and no bridges.
        const bool starts_at_root =
            first.first.bus == 0 && (first.first.device == 0 || std::ranges::any_of(run_.functions, is_bridge));
        const bool own_root_port = first.first.device == 0 &&
                                   value_at(first.second.facts, PciFact::secondary_bus) == first.first.bus + 1U &&
                                   value_at(first.second.facts, PciFact::port_type).value_or(4) == 4;
        return run_.has_gap || !(starts_at_root || own_root_port) ||
               std::ranges::any_of(filters, [&](std::string_view filter) { return scanner_.asked(filter); });
    }

    /// Two full listings of one machine have the same addresses, as far as both go.
    void check_addresses(const PciListing& known) const {
        const PciAddress end = std::min(*known.complete_to, run_.functions.rbegin()->first);
        const auto check = [&](const auto& some, const auto& others) {
            for (auto entry = some.begin(); entry != some.end() && entry->first <= end; ++entry) {
                if (!others.contains(entry->first)) {
                    refuse_other_machine(entry->second.where, "only one listing has " + entry->first.to_string());
                }
            }
        };
        check(run_.functions, known.functions);
        check(known.functions, run_.functions);
    }

    void join(bool whole) {
        PciListing& listing = scanner_.found().pci;
        if (!is_excerpt()) {
            if (listing.complete_to) {
                check_addresses(listing);
            }
            listing.complete_to = std::max(listing.complete_to.value_or(PciAddress()), run_.functions.rbegin()->first);
            listing.ended |= whole;
        }
        listing.denied |= run_.denied;
        for (auto& [address, function] : run_.functions) {
            const Line line{.number = function.where.line};
            if (const auto known = listing.functions.find(address); known != listing.functions.end()) {
                join_function(scanner_, address, std::move(function), known->second);
            } else {
                listing.functions.emplace(address, std::move(function));
            }
            scanner_.limit(line, listing.functions.size(), limits::reported_functions, "PCI functions");
        }
    }

    Scanner& scanner_;
    Run run_;
    ListedFunction* current_ = nullptr;
    Heading heading_;
    bool is_record_ = false;
    std::string vendor_;
    /// A heading in which no name is known may be prose. The next line tells.
    std::optional<Start> doubtful_;
};

}  // namespace

bool starts_lspci(std::string_view line) { return heading_address(line) || record_address(line); }

std::unique_ptr<Section> read_lspci(Scanner& scanner) { return std::make_unique<LspciSection>(scanner); }

}  // namespace topofile::reports
