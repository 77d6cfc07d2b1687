#!/usr/bin/env python3
"""Hold the NCCL file written from each input to what NCCL's parser and its merge with sysfs require.

    nccl_rules.py TOPOFILE PATH...

A folder stands for the topology files and archives in it. Each input is written twice: for its own machine, and for a
guest that has other bus ids. The rules restate NCCL's src/graph/xml.cc and topo.cc.
"""

import json
import re
import subprocess
import sys
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from pathlib import Path

MOST_ELEMENTS = {"1": 255, "2": 8192}
CHILDREN = {
    "system": {"cpu"},
    "cpu": {"pci", "nic"},
    "pci": {"pci", "gpu", "nic", "pcilink"},
    "gpu": {"nvlink", "xgmi", "c2c"},
    "nic": {"net"},
}
REQUIRED = {
    "system": {"version"},
    "cpu": {"numaid"},
    "pci": {"busid"},
    "nvlink": {"target", "count", "tclass"},
    "xgmi": {"target", "count", "tclass"},
    "pcilink": {"target"},
}
GPU_CLASSES = ("0x03", "0x12")
NIC_CLASSES = ("0x02", "0x0c06", "0x0801")
# NCCL's parser knows no declaration, tab or text, and only double quotes.
LINE = re.compile(r' *(</\w+>|<\w+( \w+="[^"]{0,253}"){0,16}/?>)')

Chain = list[ET.Element]


def chains(chain: Chain) -> Iterator[Chain]:
    """Each element, as the last of a list that starts at the root."""
    yield chain
    for child in chain[-1]:
        yield from chains([*chain, child])


def is_card(element: ET.Element, classes: tuple[str, ...]) -> bool:
    return element.tag == "pci" and element.get("class", "").startswith(classes)


def needed_above_a_name(element: ET.Element) -> set[str]:
    if element.tag == "pci":
        return {"class", "link_speed", "link_width"}
    if element.tag != "cpu":
        return set()
    vendor = {"vendor"} if element.get("arch") == "x86_64" else set()
    model = {"familyid", "modelid"} if element.get("vendor") == "GenuineIntel" else set()
    return {"arch", "affinity"} | vendor | model


def element_faults(chain: Chain, names_allowed: bool) -> Iterator[str]:
    element = chain[-1]
    if len(chain) > 1 and element.tag not in CHILDREN.get(chain[-2].tag, set()):
        yield f"a <{element.tag}> in a <{chain[-2].tag}>"
    if missing := REQUIRED.get(element.tag, set()) - set(element.attrib):
        yield f"a <{element.tag}> lacks {sorted(missing)}"
    if "familyid" in element.attrib and "modelid" not in element.attrib:
        yield "a familyid without a modelid"
    if element.tag == "net" and "name" in element.attrib:
        if not names_allowed:
            yield f"the name {element.get('name')} would beat the bus id"
        for above in chain:
            if missing := needed_above_a_name(above) - set(above.attrib):
                yield f"a <{above.tag}> above {element.get('name')} lacks {sorted(missing)}"


def file_faults(text: str, names_allowed: bool) -> Iterator[str]:
    yield from (f"NCCL cannot parse {line[:60]}" for line in text.splitlines() if not LINE.fullmatch(line))
    system = ET.fromstring(text)
    functions = list(system.iter("pci"))
    added = sum(is_card(pci, GPU_CLASSES) and pci.find("gpu") is None for pci in functions)
    added += 2 * min(32, sum(is_card(pci, NIC_CLASSES) and pci.find("nic") is None for pci in functions))
    if (count := len(list(system.iter())) + added) > MOST_ELEMENTS[system.attrib["version"]]:
        yield f"{count} elements with NCCL's own"
    for tag, key in (("pci", "busid"), ("cpu", "numaid")):
        values = [element.get(key) for element in system.iter(tag)]
        if len(set(values)) != len(values):
            yield f"a {key} repeats"
    for chain in chains([system]):
        yield from element_faults(chain, names_allowed)


def nccl_class(one: Chain, other: Chain) -> str:
    """Of the path between two cards. PIX and PXB are both `switch`."""
    if one[1] is not other[1]:
        return "SYS"
    return "switch" if one[2] is other[2] else "PHB"


def distance_faults(text: str, matrix: str) -> Iterator[str]:
    """NCCL must find each NIC as far from each GPU as the input has it."""
    places = {chain[-1].get("busid"): chain for chain in chains([ET.fromstring(text)])}
    paths = json.loads(matrix)
    cards = [(index, places.get(card["object"].removeprefix("pci:"))) for index, card in enumerate(paths["objects"])
             if len(card["numa_nodes"]) == 1]
    gpus = [(index, chain) for index, chain in cards if chain and is_card(chain[-1], GPU_CLASSES)]
    nics = [(index, chain) for index, chain in cards if chain and is_card(chain[-1], NIC_CLASSES)]
    for row, gpu in gpus:
        for column, nic in nics:
            ours = paths["matrix"][row][column]["path"]
            if nccl_class(gpu, nic) != {"PIX": "switch", "PXB": "switch", "NODE": "PHB"}.get(ours, ours):
                yield f"{gpu[-1].get('busid')} to {nic[-1].get('busid')} is {ours}, but {nccl_class(gpu, nic)} to NCCL"


def input_faults(program: str, path: Path) -> Iterator[str]:
    def topofile(command: str, *words: str) -> str:
        return subprocess.run([program, command, path, *words], capture_output=True, text=True, check=True).stdout

    text = topofile("convert", "--to", "nccl")
    is_dump = topofile("query", "machine", "--get", "source").strip() == "nccl"
    yield from file_faults(text, names_allowed=is_dump)
    yield from distance_faults(text, topofile("distance", "--json"))

    cards = [pci.attrib["busid"] for pci in ET.fromstring(text).iter("pci") if is_card(pci, GPU_CLASSES + NIC_CLASSES)]
    if cards:
        guest = topofile("convert", "--to", "nccl",
                         *(f"--map-bus={card}={0x7000 + number:04x}:00:00.0" for number, card in enumerate(cards)))
        yield from (f"for a guest: {fault}" for fault in file_faults(guest, names_allowed=False))
        yield from (f"for a guest: {card} stays" for card in cards if card in guest)
        if " dev=" in guest:
            yield "for a guest: the host's numbers stay"


def main() -> int:
    program, *roots = sys.argv[1:]
    inputs = [path for root in map(Path, roots) for path in (sorted(root.rglob("*")) if root.is_dir() else [root])
              if re.search(r"\.(xml|json|tar\.\w+)$", path.name) and not path.parent.name.endswith(".truth")]
    failed = 0
    for path in inputs:
        try:
            faults = sorted(set(input_faults(program, path)))
        except subprocess.CalledProcessError as refusal:
            faults = [refusal.stderr.strip()]
        failed += bool(faults)
        for fault in faults[:3]:
            print(f"{path.name}: {fault}")
    print(f"{len(inputs) - failed} of {len(inputs)} inputs give files that NCCL takes")
    return 1 if failed or not inputs else 0


if __name__ == "__main__":
    sys.exit(main())
