#include "support/random_topology.hpp"

#include <fmt/format.h>
#include <initializer_list>
#include <random>
#include <stdexcept>
#include <vector>

#include "model/builder.hpp"

namespace topofile::test {
namespace {

constexpr std::uint64_t kib = 1024;
constexpr std::uint64_t mib = 1024 * kib;
constexpr std::uint64_t gib = 1024 * mib;

/// The standard fixes the engine's numbers but not the distributions', so those are not used.
class Dice {
public:
    explicit Dice(std::uint64_t seed) : engine_(seed) {}

    std::uint32_t between(std::uint32_t least, std::uint32_t most) {
        return least + static_cast<std::uint32_t>(engine_() % (most - least + 1));
    }
    bool one_in(std::uint32_t count) { return between(1, count) == 1; }
    template <class T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[engine_() % choices.size()];
    }

private:
    std::mt19937_64 engine_;
};

struct Product {
    std::uint64_t pci_class;
    std::uint64_t vendor;
    std::uint64_t device;
    std::string_view vendor_name;
    std::string_view device_name;
    std::string_view driver;
};

constexpr Product root_port{0x0604, 0x8086, 0x352a, "Intel Corporation", "PCI Express Root Port", "pcieport"};
constexpr Product switch_port{0x0604, 0x1000, 0xc030, "Broadcom / LSI", "PEX890xx PCIe Gen 5 Switch", "pcieport"};
constexpr Product nvidia_gpu{0x0302, 0x10de, 0x2330, "NVIDIA Corporation", "GH100 [H100 SXM5 80GB]", "nvidia"};
constexpr Product amd_gpu{0x0380, 0x1002, 0x740c, "Advanced Micro Devices, Inc. [AMD/ATI]", "Instinct MI250", "amdgpu"};
constexpr Product rdma_nic{0x0207, 0x15b3, 0x1021, "Mellanox Technologies", "MT2910 Family [ConnectX-7]", "mlx5_core"};
constexpr Product ethernet_nic{0x0200, 0x8086, 0x1521, "Intel Corporation", "I350 Gigabit Network Connection", "igb"};
constexpr Product nvme_drive{0x0108, 0x144d, 0xa80a, "Samsung Electronics Co Ltd", "NVMe SSD PM9A3", "nvme"};
constexpr Product cxl_card{0x0502, 0x8086, 0x0d93, "Intel Corporation", "CXL Memory Device", "cxl_pci"};

class Generator {
public:
    explicit Generator(std::uint64_t seed) : dice_(seed) {}

    Topology generate() && {
        add_system();
        add_packages();
        for (std::uint32_t node = 0; node < nodes_.size(); ++node) {
            for (auto count = dice_.between(0, 2); count > 0; --count) {
                add_root_bus(node);
            }
        }
        add_gpu_links();
        if (dice_.one_in(3)) {
            add_cxl();
        }
        add_distances();

        Problems problems("random topology");
        Topology topology = std::move(builder_).build(problems);
        if (const Diagnostics found = problems.all(); !found.empty()) {
            throw std::logic_error(to_string(found.front()));
        }
        return topology;
    }

private:
    struct Node {
        ObjectBuilder object;
        std::uint32_t package;
    };

    ObjectBuilder machine() { return builder_.machine(); }
    std::string serial() { return fmt::format("S{:08}", dice_.between(0, 99'999'999)); }

    void add_system() {
        machine().set(attr::source, "sysfs");
        machine().set(attr::architecture, "x86_64");
        machine().set(attr::host_name, fmt::format("node{:03}", dice_.between(1, 999)));
        machine().set(attr::kernel_release, dice_.pick({"5.14.0-427.el9", "6.1.0-18-amd64", "6.8.0-45-generic"}));
        machine().set(attr::vendor, dice_.pick({"Acme", "Müller & Söhne", "<O'Brien> \"Systems\"", "计算\\机"}));
        machine().set(attr::bios_version, fmt::format("2.{}", dice_.between(0, 20)));
        machine().set(attr::serial, serial());
    }

    CpuSet cpus_of(std::uint32_t first_core, std::uint32_t cores) const {
        if (adjacent_threads_) {
            return {first_core * threads_, (first_core + cores) * threads_ - 1};
        }
        CpuSet cpus;
        for (std::uint32_t thread = 0; thread < threads_; ++thread) {
            cpus.add(thread * total_cores_ + first_core, thread * total_cores_ + first_core + cores - 1);
        }
        return cpus;
    }

    ObjectBuilder add_level(Kind kind, const CpuSet& cpus) {
        const ObjectBuilder object = machine().add(kind);
        object.set(attr::cpus, cpus);
        return object;
    }

    void add_cache(const CpuSet& cpus, std::uint64_t level, std::string_view type, std::uint64_t size) {
        const ObjectBuilder cache = add_level(Kind::cache, cpus);
        cache.set(attr::level, level);
        cache.set(attr::cache_type, type);
        cache.set(attr::cache_size, size);
        cache.set(attr::line_size, 64);
        cache.set(attr::associativity, 8 * level);
    }

    void add_packages() {
        const std::uint32_t domains = dice_.pick({1U, 1U, 2U});
        const std::uint32_t usual = 2 * dice_.between(1, 4);
        std::vector<std::uint32_t> cores_in_domain(dice_.pick({1U, 2U, 2U, 3U, 4U}));
        for (std::uint32_t& cores : cores_in_domain) {
            cores = dice_.one_in(5) ? usual + 2 : usual;
            total_cores_ += cores * domains;
        }
        machine().set(attr::cpus, cpus_of(0, total_cores_));

        std::uint32_t first = 0;
        for (std::uint32_t id = 0; id < cores_in_domain.size(); ++id) {
            const std::uint32_t cores = cores_in_domain[id];
            const ObjectBuilder package = add_level(Kind::package, cpus_of(first, cores * domains));
            package.set(attr::id, id);
            package.set(attr::vendor, "GenuineIntel");
            package.set(attr::model, "Intel(R) Xeon(R) Platinum 8480+");
            package.set(attr::cpu_family, 6);
            package.set(attr::cpu_model_number, 143);
            for (std::uint32_t domain = 0; domain < domains; ++domain, first += cores) {
                if (has_dies_ && domains > 1) {
                    add_level(Kind::die, cpus_of(first, cores)).set(attr::id, domain);
                }
                add_cores(first, cores, domain * cores);
                add_node(cpus_of(first, cores), id);
            }
        }
    }

    void add_cores(std::uint32_t first, std::uint32_t count, std::uint32_t first_id) {
        if (cache_levels_ >= 3) {
            add_cache(cpus_of(first, count), 3, "unified", 32 * mib);
        }
        for (std::uint32_t index = 0; index < count; ++index) {
            const CpuSet cpus = cpus_of(first + index, 1);
            if (cache_levels_ >= 2 && index % cores_per_l2_ == 0) {
                add_cache(cpus_of(first + index, cores_per_l2_), 2, "unified", 2 * mib);
            }
            if (cache_levels_ >= 1) {
                add_cache(cpus, 1, "data", 48 * kib);
                add_cache(cpus, 1, "instruction", 32 * kib);
            }
            add_level(Kind::core, cpus).set(attr::id, first_id + index);
            for (const std::uint32_t cpu : cpus) {
                machine().add(Kind::cpu).set(attr::id, cpu);
            }
        }
    }

    ObjectBuilder add_node(const CpuSet& cpus, std::uint32_t package) {
        const ObjectBuilder node = machine().add(Kind::numa);
        node.set(attr::id, nodes_.size());
        node.set(attr::cpus, cpus);
        node.set(attr::memory, 126 * gib - 4 * kib * dice_.between(0, 4096));
        for (std::uint32_t slot = 0; has_dimms_ && !cpus.empty() && slot < 2; ++slot) {
            const ObjectBuilder dimm = machine().add(Kind::dimm);
            dimm.set(attr::slot, fmt::format("DIMM_{}{}", static_cast<char>('A' + nodes_.size()), slot));
            dimm.set(attr::size, 64 * gib);
            dimm.set(attr::technology, "DDR5");
            dimm.set(attr::serial, serial());
        }
        nodes_.push_back({node, package});
        return node;
    }

    void add_distances() {
        for (const Node& from : nodes_) {
            std::vector<std::uint64_t> row;
            for (const Node& to : nodes_) {
                const std::uint64_t remote = from.package == to.package ? 12 : 21;
                row.push_back(from.object == to.object ? 10 : remote);
            }
            from.object.set(attr::distances, row);
        }
    }

    ObjectBuilder add_host_bridge(std::uint32_t node) {
        // A root bus and all below it take fewer than 128 bus numbers.
        domain_ = root_buses_ / 2;
        last_bus_ = root_buses_++ % 2 == 0 ? 0x00 : 0x80;
        const ObjectBuilder bridge = machine().add(Kind::host_bridge);
        bridge.set(attr::domain, domain_);
        bridge.set(attr::bus, last_bus_);
        bridge.set(attr::numa_node, node);
        return bridge;
    }

    void add_root_bus(std::uint32_t node) {
        const ObjectBuilder bridge = add_host_bridge(node);
        const std::uint8_t bus = last_bus_;
        for (std::uint32_t slot = 1, last = dice_.between(1, 2); slot <= last; ++slot) {
            add_port(bridge, address(bus, slot), root_port, "root_port", 2);
        }
        bridge.set(attr::subordinate_bus, last_bus_);
    }

    PciAddress address(std::uint8_t bus, std::uint32_t slot = 0) const {
        return {.domain = domain_, .bus = bus, .device = static_cast<std::uint8_t>(slot)};
    }

    ObjectBuilder add_function(ObjectBuilder parent, PciAddress at, const Product& product, std::string_view type) {
        const ObjectBuilder function = parent.add(Kind::pci);
        function.set(attr::address, at);
        function.set(attr::pci_class, product.pci_class);
        function.set(attr::pci_vendor, product.vendor);
        function.set(attr::pci_device, product.device);
        function.set(attr::vendor_name, product.vendor_name);
        function.set(attr::device_name, product.device_name);
        function.set(attr::driver, product.driver);
        function.set(attr::port_type, type);
        set_link(function, 16);
        return function;
    }

    void set_link(ObjectBuilder function, std::uint64_t lanes) const {
        function.set(attr::link_speed, link_speed_);
        function.set(attr::max_link_speed, link_speed_);
        function.set(attr::link_width, lanes);
        function.set(attr::max_link_width, lanes);
    }

    /// A root or downstream port, and the device or switch that is plugged into it.
    void add_port(ObjectBuilder parent, PciAddress at, const Product& product, std::string_view type, int levels) {
        const ObjectBuilder port = add_function(parent, at, product, type);
        port.set(attr::secondary_bus, ++last_bus_);
        if (levels > 0 && dice_.one_in(levels == 2 ? 2 : 6)) {
            const ObjectBuilder upstream = add_function(port, address(last_bus_), switch_port, "upstream_port");
            const std::uint8_t bus = ++last_bus_;
            for (std::uint32_t slot = 0, count = dice_.between(2, 3); slot < count; ++slot) {
                add_port(upstream, address(bus, slot), switch_port, "downstream_port", levels - 1);
            }
            upstream.set(attr::secondary_bus, bus);
            upstream.set(attr::subordinate_bus, last_bus_);
        } else {
            (this->*dice_.pick({&Generator::add_gpu, &Generator::add_gpu, &Generator::add_rdma_nic,
                                &Generator::add_rdma_nic, &Generator::add_ethernet_nic, &Generator::add_drive}))(port);
        }
        port.set(attr::subordinate_bus, last_bus_);
    }

    ObjectBuilder add_endpoint(ObjectBuilder port, const Product& product, std::uint64_t lanes) {
        const ObjectBuilder function = add_function(port, address(last_bus_), product, "endpoint");
        set_link(port, lanes);
        set_link(function, lanes);
        return function;
    }

    static ObjectBuilder add_named(ObjectBuilder parent, Kind kind, std::string name) {
        const ObjectBuilder object = parent.add(kind);
        object.set(attr::name, std::move(name));
        return object;
    }

    void add_gpu(ObjectBuilder port) {
        const ObjectBuilder gpu = add_endpoint(port, amd_ ? amd_gpu : nvidia_gpu, 16);
        const std::string_view runtime = amd_ ? "rsmi" : "nvml";
        const ObjectBuilder compute = add_named(gpu, Kind::compute, fmt::format("{}{}", runtime, gpus_.size()));
        compute.set(attr::runtime, runtime);
        compute.set(attr::gpu_architecture, amd_ ? "gfx90a" : "sm_90");
        add_named(gpu, Kind::drm, fmt::format("card{}", gpus_.size()));
        gpus_.push_back(gpu);
    }

    void add_interface(ObjectBuilder nic, std::string name, std::string_view layer, std::uint64_t rate) {
        const ObjectBuilder net = add_named(nic, Kind::net, std::move(name));
        net.set(attr::state, "up");
        net.set(attr::rate, rate);
        net.set(attr::link_layer, layer);
        net.set(attr::mac, fmt::format("02:00:00:00:{:02x}:{:02x}", nics_++, dice_.between(0, 255)));
    }

    void add_rdma_nic(ObjectBuilder port) {
        const ObjectBuilder nic = add_endpoint(port, rdma_nic, 16);
        const ObjectBuilder rdma = add_named(nic, Kind::rdma, fmt::format("mlx5_{}", nics_));
        rdma.set(attr::firmware, "28.39.1002");
        rdma.set(attr::guid, fmt::format("0200:0000:{:04x}:{:04x}", nics_, dice_.between(0, 0xffff)));
        const ObjectBuilder rdma_port = rdma.add(Kind::port);
        rdma_port.set(attr::id, 1);
        rdma_port.set(attr::state, "active");
        rdma_port.set(attr::rate, 200'000);
        rdma_port.set(attr::link_layer, "infiniband");
        add_interface(nic, fmt::format("ib{}", nics_), "infiniband", 200'000);
    }

    void add_ethernet_nic(ObjectBuilder port) {
        add_interface(add_endpoint(port, ethernet_nic, 4), fmt::format("eth{}", nics_), "ethernet", 1000);
    }

    void add_drive(ObjectBuilder port) {
        const ObjectBuilder drive = add_endpoint(port, nvme_drive, 4);
        add_named(drive, Kind::nvme, fmt::format("nvme{}", drives_)).set(attr::serial, serial());
        add_named(drive, Kind::block, fmt::format("nvme{}n1", drives_++)).set(attr::size, 3'840'755'982'336);
    }

    /// A ring, in both directions.
    void add_gpu_links() {
        if (gpus_.size() < 2 || dice_.one_in(2)) {
            return;
        }
        const std::uint64_t count = dice_.between(1, 4);
        const auto add_link = [&](ObjectBuilder from, ObjectBuilder to) {
            const ObjectBuilder link = machine().add(Kind::link);
            link.set(attr::link_type, amd_ ? "xgmi" : "nvlink");
            link.refer(attr::from, from);
            link.refer(attr::to, to);
            link.set(attr::link_count, count);
            link.set(attr::bandwidth, count * (amd_ ? 50'000'000'000 : 25'000'000'000));
        };
        for (std::size_t index = 0; index < (gpus_.size() == 2 ? 1 : gpus_.size()); ++index) {
            add_link(gpus_[index], gpus_[(index + 1) % gpus_.size()]);
            add_link(gpus_[(index + 1) % gpus_.size()], gpus_[index]);
        }
    }

    ObjectBuilder add_cxl_card(ObjectBuilder bridge, PciAddress at) {
        const ObjectBuilder port = add_function(bridge, at, root_port, "root_port");
        port.set(attr::cxl_role, "root_port");
        port.set(attr::secondary_bus, ++last_bus_);
        port.set(attr::subordinate_bus, last_bus_);
        const ObjectBuilder card = add_endpoint(port, cxl_card, 8);
        card.set(attr::cxl_role, "device");
        card.set(attr::cxl_type, 3);
        return card;
    }

    /// One region, online as a NUMA node without CPUs.
    void add_cxl() {
        const std::uint32_t ways = dice_.pick({1U, 2U, 4U});
        const CpuSet near = *nodes_.front().object.find(attr::cpus);
        const ObjectBuilder node = add_node({}, 0);
        node.set(attr::local_cpus, near);
        node.set(attr::memory, 64 * gib * ways);
        node.set(attr::memory_kind, "cxl");

        const ObjectBuilder bridge = add_host_bridge(0);
        bridge.set(attr::cxl_role, "host_bridge");
        const ObjectBuilder window = add_named(machine(), Kind::cxl_window, "decoder0.0");
        window.set(attr::size, 1024 * gib);
        window.refer(attr::routes_to, bridge);

        const ObjectBuilder region = add_named(machine(), Kind::cxl_region, "region0");
        region.set(attr::size, 64 * gib * ways);
        region.set(attr::mode, "ram");
        region.set(attr::ways, ways);
        region.set(attr::granularity, dice_.pick({256U, 4096U}));
        region.set(attr::numa_node, nodes_.size() - 1);
        region.set(attr::online, true);
        region.refer(attr::window, window);

        const std::uint8_t bus = last_bus_;
        for (std::uint32_t position = 0; position < ways; ++position) {
            const ObjectBuilder card = add_cxl_card(bridge, address(bus, position));
            const ObjectBuilder memdev = add_named(card, Kind::cxl_memdev, fmt::format("mem{}", position));
            memdev.set(attr::ram_size, 64 * gib);
            node.refer(attr::backed_by, card);
            const ObjectBuilder target = region.add(Kind::target);
            target.set(attr::position, position);
            target.refer(attr::to, memdev);
        }
        bridge.set(attr::subordinate_bus, last_bus_);
    }

    Dice dice_;
    std::uint32_t threads_ = dice_.pick({1U, 2U, 2U, 4U});
    bool adjacent_threads_ = dice_.one_in(3);
    std::uint32_t cache_levels_ = dice_.pick({0U, 2U, 3U, 3U, 3U});
    std::uint32_t cores_per_l2_ = dice_.pick({1U, 1U, 2U});
    bool has_dies_ = dice_.one_in(2);
    bool has_dimms_ = dice_.one_in(2);
    bool amd_ = dice_.one_in(3);
    double link_speed_ = dice_.pick({8.0, 16.0, 32.0});

    Builder builder_;
    std::uint32_t total_cores_ = 0;
    std::vector<Node> nodes_;
    std::uint32_t root_buses_ = 0;
    std::uint32_t domain_ = 0;
    std::uint8_t last_bus_ = 0;
    std::vector<ObjectBuilder> gpus_;
    std::uint32_t nics_ = 0;
    std::uint32_t drives_ = 0;
};

}  // namespace

Topology random_topology(std::uint64_t seed) { return Generator(seed).generate(); }

}  // namespace topofile::test
