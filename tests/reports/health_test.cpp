// Settings and counters in reports.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/io.hpp>

#include "model/attributes.hpp"
#include "model/values.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

/// Of the first GPU or NIC, after a trip through a topology file.
std::string facts_in(const std::string& report, std::string_view selector, const std::vector<std::string_view>& names) {
    Diagnostics warnings;
    const Topology topology = parse(serialize(parse(report, "report", warnings), {}, warnings), "file", warnings);
    std::string text;
    for (const std::string_view name : names) {
        const Value* const value = topology.at(selector).attribute(name);
        text += (text.empty() ? "" : " ") + (value != nullptr ? format_value(*attribute_named(name), *value) : "-");
    }
    return text;
}

const std::vector<std::string_view> gpu_counters{
    "uncorrected_errors", "corrected_errors", "retired_pages", "remapped_rows",   "memory_repair",
    "sram_worn",          "slowdown",         "fabric_state",  "recovery_action", "replays"};

TEST(ReportedHealth, AGpuWhoseStateIsAnUnknownErrorIsLostButNotOneWhoseFanIs) {
    const std::string gpu = "Attached GPUs : 1\nGPU 00000000:19:00.0\n    Product Name : NVIDIA T4\n";
    EXPECT_EQ(facts_in(gpu + "    Performance State : Unknown Error\n", "gpu:0", {"unreachable"}), "true");
    EXPECT_EQ(facts_in(gpu + "    Fan Speed : Unknown Error\n", "gpu:0", {"unreachable"}), "-");
}

TEST(ReportedHealth, TheTextOfAQueryKeepsVolatileAndLifetimeErrorsApart) {
    EXPECT_EQ(facts_in(R"(Attached GPUs : 1
GPU 00000000:19:00.0
    GPU Recovery Action : Drain and Reset
    PCI
        Replays Since Reset : 12
    Clocks Event Reasons
        HW Slowdown : Active
            HW Thermal Slowdown : Active
            HW Power Brake Slowdown : Not Active
    ECC Mode
        Current : Enabled
        Pending : Enabled
    ECC Errors
        Volatile
            SRAM Correctable : N/A
            SRAM Uncorrectable Parity : 1
            DRAM Correctable : 4
            DRAM Uncorrectable : 2
        Aggregate
            SRAM Correctable : 100
            SRAM Uncorrectable SEC-DED : 100
            SRAM Threshold Exceeded : Yes
    Remapped Rows
        Correctable Error : 9
        Uncorrectable Error : 3
        Pending : Yes
        Remapping Failure Occurred : No
    Fabric
        State : Completed
        Status : Success
        Health
            Bandwidth : Degraded
    Processes : None
)",
                       "gpu:0", gpu_counters),
              "3 4 - 3 row_pending true thermal degraded drain and reset 12");
}

TEST(ReportedHealth, TheXmlOfAnOlderDriverAndGpuHasOtherNames) {
    EXPECT_EQ(facts_in(R"(<nvidia_smi_log><attached_gpus>1</attached_gpus><gpu id="00000000:19:00.0">
<gpu_reset_status><reset_required>Yes</reset_required></gpu_reset_status>
<clocks_throttle_reasons><clocks_throttle_reason_hw_power_brake_slowdown>Active</clocks_throttle_reason_hw_power_brake_slowdown></clocks_throttle_reasons>
<ecc_errors><volatile><single_bit><total>5</total></single_bit><double_bit><total>0</total></double_bit></volatile>
<aggregate><double_bit><total>478</total></double_bit></aggregate></ecc_errors>
<retired_pages><multiple_single_bit_retirement><retired_count>1</retired_count></multiple_single_bit_retirement>
<double_bit_retirement><retired_count>2</retired_count></double_bit_retirement><pending_retirement>No</pending_retirement></retired_pages>
<fabric><state>N/A</state><status>N/A</status></fabric>
</gpu></nvidia_smi_log>
)",
                       "gpu:0", gpu_counters),
              "0 5 3 - none - power_brake - reset -");
}

TEST(ReportedHealth, LspciGivesSettingsAndTheLabelAndDmidecodeTheSlot) {
    EXPECT_EQ(facts_in(R"(00:00.0 Infiniband controller [0207]: Mellanox Technologies Device [15b3:1021]
    Control: I/O- Mem+ BusMaster+
    Region 0: Memory at 2000000000 (64-bit, prefetchable) [size=32M]
    Region 2: I/O ports at 2000 [size=128]
    Capabilities: [60] Express (v2) Endpoint, MSI 00
        DevCap: MaxPayload 512 bytes, PhantFunc 0
        DevCtl: CorrErr- NonFatalErr+ FatalErr+ UnsupReq+
            RlxdOrd+ ExtTag+ PhantFunc- AuxPwr- NoSnoop+ FLReset-
            MaxPayload 256 bytes, MaxReadReq 4096 bytes
        LnkCap: Port #0, Speed 32GT/s, Width x16, ASPM L0s L1
        LnkCtl: ASPM L1 Enabled; RCB 64 bytes, Disabled- CommClk+
        LnkSta: Speed 32GT/s, Width x16
    Capabilities: [48] Vital Product Data
            [PN] Part number: EX-400
            [SN] Serial number: EX0001
    Kernel driver in use: mlx5_core
# dmidecode 3.4
Handle 0x0900, DMI type 9, 17 bytes
System Slot Information
    Designation: PCIe Slot 4
    Current Usage: In Use
    Bus Address: 0000:00:00.0
Handle 0x2900, DMI type 41, 11 bytes
Onboard Device
    Status: Disabled
    Bus Address: 0000:00:00.0
)",
                       "nic:0",
                       {"max_payload", "max_read_request", "relaxed_ordering", "aspm", "bar_sizes", "part_number",
                        "label_serial", "slot_label", "on_board"}),
              "256 4096 true l1 33554432 EX-400 EX0001 PCIe Slot 4 -");
}

}  // namespace
}  // namespace topofile::test
