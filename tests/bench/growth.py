#!/usr/bin/env python3
"""Time the jobs that could grow faster than their input, on one input and on ten times that input.

    growth.py build/bin/topofile [CASE...] [--runs 5] [--keep FOLDER]

Exits 1 if ten times an input costs more than 15 times the time. A CASE is the start of a name, such as `render`.
The time is the CPU time of the whole process, and the least of the runs.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

MOST_RATIO = 15
GIB = 1 << 30
LINK = 'link_speed="32" link_width="16" max_link_speed="32" max_link_width="16"'
BRIDGE = f'pci_class="0x0604" pci_vendor="0x1000" pci_device="0xc030" {LINK}'
GPU = f'pci_class="0x0302" pci_vendor="0x10de" pci_device="0x2330" {LINK}'
NIC = f'pci_class="0x0207" pci_vendor="0x15b3" pci_device="0x1021" {LINK}'


def machine(parts: Iterable[str], attributes: str = "") -> str:
    return f'<topofile version="1.0"><machine source="sysfs" {attributes}>\n{"".join(parts)}</machine></topofile>\n'


def address(bus: int, device: int = 0, function: int = 0) -> str:
    """Buses past 255 go on in the next domain."""
    return f"{bus >> 8:04x}:{bus & 255:02x}:{device:02x}.{function}"


def pci(at: str, attributes: str, inside: str = "") -> str:
    return f'<pci address="{at}" {attributes}>{inside}</pci>\n'


def host_bridge(bus: int, node: int, inside: str) -> str:
    return f'<host_bridge domain="{bus >> 8:#06x}" bus="{bus & 255:#04x}" numa_node="{node}">{inside}</host_bridge>\n'


def processors(packages: int, nodes: int, cores: int) -> str:
    """`nodes` for each package, and `cores` of one thread for each node. No two neighbours have the same memory."""
    parts = []
    for node in range(packages * nodes):
        memory = (64 + node % 50) * GIB
        parts.append(f'<numa id="{node}" cpus="{node * cores}-{(node + 1) * cores - 1}" memory="{memory}"/>\n')
    for package in range(packages):
        cpus = range(package * nodes * cores, (package + 1) * nodes * cores)
        inside = "".join(f'<core id="{cpu}" cpus="{cpu}"><cpu id="{cpu}"/></core>\n' for cpu in cpus)
        parts.append(f'<package id="{package}" cpus="{cpus[0]}-{cpus[-1]}">{inside}</package>\n')
    return "".join(parts)


def chains(path: Path, depth: int, beside: Callable[[int], str]) -> None:
    """16 chains of `depth` bridges that end in a GPU. `beside` gives more ports for the switch with that bus."""
    trees = []
    for first in range(0, 16 * 1024, 1024):
        inside = pci(address(first + 4 * depth), GPU)
        for level in reversed(range(depth)):
            bus = first + 4 * level
            inside = pci(address(bus), BRIDGE, inside + (beside(bus + 4) if level % 2 else ""))
        trees.append(host_bridge(first, 0, inside))
    path.write_text(machine([processors(2, 1, 2), *trees]))


def bare_bridges(path: Path, depth: int) -> None:
    chains(path, depth, lambda bus: "")


def cards_at_each_level(path: Path, depth: int) -> None:
    chains(path, depth, lambda bus: "".join(pci(address(bus, slot), BRIDGE, pci(address(bus + slot), card))
                                            for slot, card in [(1, GPU), (2, NIC)]))


def many_nodes(path: Path, nodes: int) -> None:
    path.write_text(machine([processors(2, nodes // 2, 2)]))


def many_cards(path: Path, cards: int) -> None:
    """Two sockets, with a GPU and a NIC on each switch."""
    trees = []
    for pair in range(cards // 2):
        bus = pair * 8
        ports = "".join(pci(address(bus + 2, slot), BRIDGE, pci(address(bus + 3 + slot), card))
                        for slot, card in enumerate([GPU, NIC]))
        switch = pci(address(bus + 1), BRIDGE, ports)
        trees.append(host_bridge(bus, 4 * pair // cards, pci(address(bus), BRIDGE, switch)))
    path.write_text(machine([processors(2, 1, cards // 4), *trees]))


def many_kinds(path: Path, kinds: int) -> None:
    """Three nodes of each kind. Kinds differ in their model, their cores and their cards."""
    path.mkdir()
    for kind in range(kinds):
        cards = [pci(address(0, slot), BRIDGE, pci(address(1 + slot), GPU if slot % 2 else NIC))
                 for slot in range(4 + kind % 10 * 2)]
        parts = [processors(2, 1, 96 + kind // 10 * 2), host_bridge(0, 0, "".join(cards))]
        for host in (f"kind{kind}-{number}" for number in range(3)):
            (path / f"{host}.xml").write_text(machine(parts, f'host_name="{host}" model="Model {kind}"'))


@dataclass
class Case:
    name: str
    write: Callable[[Path, int], None]
    size: int
    # The words after `topofile`, in which {input}, {size} and {half} are filled in.
    command: str


CASES = [
    Case("check, by depth of bare bridges", bare_bridges, 25, "check {input}"),
    Case("check, by depth with cards", cards_at_each_level, 25, "check {input}"),
    Case("fleet, by kinds of three nodes", many_kinds, 10, "fleet {input}"),
    *(Case(f"render {form}, by NUMA nodes", many_nodes, 1000, f"render {{input}} --format {form}")
      for form in ["svg", "html", "text", "pdf", "png"]),
    Case("place, by cards", many_cards, 400, "place {input} -n {half}"),
    Case("distance --nearest, by cards", many_cards, 400, "distance {input} gpu:all --nearest nic"),
]


def cpu_seconds(command: list[str]) -> float:
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        # 1 is a verdict on the invented machine.
        if child.returncode not in (0, 1):
            errors.seek(0)
            sys.exit(f"{' '.join(command)} exited {child.returncode}: {errors.read().decode()}")
    return float(usage.ru_utime + usage.ru_stime)


def measure(topofile: Path, case: Case, size: int, folder: Path, runs: int) -> float:
    path = folder / f"{case.write.__name__}-{size}"
    if not path.exists():
        case.write(path, size)
    words = [word.format(input=path, size=size, half=size // 2) for word in case.command.split()]
    return min(cpu_seconds([str(topofile), *words]) for _ in range(runs))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("topofile", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the inputs here, for a profiler")
    args = parser.parse_args()
    cases = [case for case in CASES if case.name.startswith(tuple(args.cases or [""]))]
    if not cases or args.runs < 1:
        parser.error("there is nothing to run")

    worst = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        for case in cases:
            small, large = (measure(args.topofile.resolve(), case, size, folder, args.runs)
                            for size in (case.size, 10 * case.size))
            worst = max(worst, large / small)
            print(f"{case.name:32} {case.size:5} {1000 * small:8.1f} ms {10 * case.size:6} {1000 * large:8.1f} ms "
                  f"{large / small:6.1f}x{'  too steep' if large / small > MOST_RATIO else ''}", flush=True)
    return 1 if worst > MOST_RATIO else 0


if __name__ == "__main__":
    sys.exit(main())
