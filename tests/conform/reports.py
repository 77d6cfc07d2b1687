#!/usr/bin/env python3
"""Hold topofile's reading of real reports against independent ones.

    reports.py TOPOFILE FOLDER

Every file in FOLDER must load, validate, convert, check and render, or name the command to run instead. Its PCI
functions must be those of `lspci -F` or of the text itself, its GPUs nvidia-smi's, its memory modules dmidecode's, and
the distances of a `topo -m` those of its cells.
"""

import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import xml.etree.ElementTree as ElementTree
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

HEADING = re.compile(r"^(?:Slot:\s+)?((?:[0-9a-f]+:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7])(?: (.*))?$", re.MULTILINE)
UNITS = {"kB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30, "TB": 1 << 40}


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", timeout=300)


def full(address: str) -> str:
    *domain, bus, rest = address.lower().split(":")
    return f"{int(domain[0], 16) if domain else 0:04x}:{bus}:{rest}"


def text_of(path: Path) -> str:
    if not tarfile.is_tarfile(path):
        return re.sub(r"\x1b\[\d*m", "", path.read_text("utf-8", "replace"))
    with tarfile.open(path) as archive:
        wanted = [member for member in archive if re.search(r"sos_commands/\w+/(lspci_-nn|dmidecode)", member.name)]
        files = (archive.extractfile(member) for member in wanted if member.isfile())
        return "\n".join(file.read().decode("utf-8", "replace") for file in files if file)


class Report:
    """One file, and each comparison that its text allows. They yield what differs."""

    def __init__(self, topofile: str, path: Path, counts: Counter[str]) -> None:
        self.topofile, self.path, self.counts = topofile, path, counts
        self.text = text_of(path)

    def faults(self) -> Iterator[str]:
        loaded = run(self.topofile, "convert", self.path, "--to", "xml")
        if loaded.returncode != 0:
            self.counts["files that name another command"] += 1
            if not re.search(r"run `.*` instead", loaded.stderr):
                yield f"does not load: {loaded.stderr}"
            return
        self.counts["files read"] += 1
        self.tree = ElementTree.fromstring(loaded.stdout)
        self.functions = {each.attrib["address"]: each for each in self.tree.iter("pci") if "origin" not in each.attrib}
        for compare in (self.commands, self.listed_functions, self.dumped_functions, self.gpus, self.nvlinks,
                        self.modules, self.matrix, self.nodes):
            yield from compare()

    def differ(self, what: str, ours: object, theirs: object, count: int = 1) -> Iterator[str]:
        self.counts[what] += count
        if ours != theirs:
            yield f"{what}: {str(ours)[:300]}, but the report has {str(theirs)[:300]}"

    def commands(self) -> Iterator[str]:
        with tempfile.TemporaryDirectory() as folder:
            saved = Path(folder, "saved.json")
            for most, *arguments in (
                ("0", "validate", self.path), ("0", "convert", self.path, "-o", saved), ("0", "validate", saved),
                ("0", "diff", "--strict", self.path, saved), ("1", "check", self.path), ("0", "show", self.path),
                ("0", "render", self.path, "-o", Path(folder, "picture.svg")),
            ):
                done = run(self.topofile, *map(str, arguments))
                if not 0 <= done.returncode <= int(str(most)):
                    yield f"{arguments[0]} exits {done.returncode}: {done.stdout[:300]}{done.stderr[:300]}"

    def ids(self, address: str) -> list[str]:
        return [self.functions[address].get(name, "")[2:] for name in ("pci_class", "pci_vendor", "pci_device")]

    def listed_functions(self) -> Iterator[str]:
        headings = list(HEADING.finditer(self.text))
        if not headings:
            return
        listed = {full(heading[1]) for heading in headings}
        yield from self.differ("PCI functions", sorted(self.functions), sorted(listed), len(listed))
        for heading, end in zip(headings, [each.start() for each in headings[1:]] + [len(self.text)]):
            address, details = full(heading[1]), self.text[heading.end():end]
            if found := re.search(r"\[(\w{4})\]: .*\[(\w{4}):(\w{4})\]", heading[2] or ""):
                yield from self.differ("ids", self.ids(address), list(found.groups()))
            if found := re.search(r"LnkSta:\s+Speed ([\d.]+)GT/s.*Width x([1-9]\d*)", details):
                link = [self.functions[address].get(name) for name in ("link_speed", "link_width")]
                yield from self.differ("links", link, list(found.groups()))
            if (found := re.search(r"secondary=(\w\w)", details)) and found[1] != "00":
                below = {each for each in listed if each.startswith(f"{address[:-8]}:{found[1]}:")}
                children = {each.attrib["address"] for each in self.functions[address].findall("pci")}
                yield from self.differ("bridges", children & below, below)

    def dumped_functions(self) -> Iterator[str]:
        if not re.search(r"^00: (\w\w ){15}", self.text, re.MULTILINE) or not shutil.which("lspci"):
            return
        with tempfile.NamedTemporaryFile("w") as dump:
            # lspci takes nothing but the listing.
            dump.write(self.text.rpartition("-nnDvvvxxxx\n")[2].partition("_____")[0])
            dump.flush()
            lines = run("lspci", "-F", dump.name, "-nD", "-PP").stdout.splitlines()
        parents = {child: parent for parent in self.tree.iter() for child in parent}
        yield from self.differ("dumps", len(self.functions), len(lines))
        for line in lines:
            route, sort, ids = line.split()[:3]
            domain = route.split(":")[0]
            *above, address = [step if step.count(":") == 2 else f"{domain}:{step}" for step in route.split("/")]
            ours = self.ids(address), parents[self.functions[address]].get("address")
            theirs = [sort.rstrip(":"), *ids.split(":")], above[-1] if above else None
            yield from self.differ("functions of lspci -F", ours, theirs)

    def gpus(self) -> Iterator[str]:
        if "<nvidia_smi_log>" in self.text:
            stated = [(gpu.attrib["id"], gpu.findtext("product_name"), gpu.findtext("fb_memory_usage/total"),
                       len(gpu.findall("mig_devices/mig_device"))) for gpu in ElementTree.parse(self.path).iter("gpu")]
        else:
            stated = []
            for address, body in re.findall(r"^GPU (\w{8}:\S+)\n((?: .*\n?)*)", self.text, re.MULTILINE):
                memory = re.search(r"^    FB Memory Usage\n +Total +: (.*)", body, re.MULTILINE)
                stated.append((address, re.findall(r"Product Name +: (.*)", body)[0], memory[1] if memory else None,
                               body.count("MIG Device\n")))
        if stated:
            ours = [(address, gpu.get("model"), gpu.get("gpu_memory"), len(gpu.findall("compute[@subtype='MIG']")))
                    for address, gpu in self.functions.items()]
            theirs = [(full(address), model, memory and str(int(memory.split()[0]) << 20), instances)
                      for address, model, memory, instances in stated]
            yield from self.differ("GPUs", ours, theirs, len(theirs))

    def nvlinks(self) -> Iterator[str]:
        if blocks := re.split(r"^GPU \d+: .*UUID.*$", self.text, flags=re.MULTILINE)[1:]:
            ours = [[int(gpu.get(name, 0)) for name in ("nvlinks", "inactive_nvlinks")]
                    for gpu in self.functions.values()]
            theirs = [[block.count("GB/s"), block.count("<inactive>")] for block in blocks]
            yield from self.differ("GPUs of nvlink -s", ours, theirs, len(theirs))

    def modules(self) -> Iterator[str]:
        if "Handle 0x" in self.text:
            sizes = re.findall(r"^Memory Device\n(?:\s.*\n)*?\s+Size: (\d+) (\w+)", self.text, re.MULTILINE)
            ours = sorted(int(module.get("size", 0)) for module in self.tree.iter("dimm") if module.get("size") != "0")
            yield from self.differ("modules", ours, sorted(int(size) * UNITS[unit] for size, unit in sizes), len(sizes))

    def matrix(self) -> Iterator[str]:
        rows = [line.split() for line in self.text.splitlines() if re.match(r"(GPU|NIC|mlx)\S+\s.*\bX\b", line)]
        if rows:
            theirs = [re.sub(r"\d", "", cell) for row in rows for cell in row[1:len(rows) + 1]]
            matrix = json.loads(run(self.topofile, "distance", self.path, "--json").stdout)["matrix"]
            yield from self.differ("cells", [cell["path"] for row in matrix for cell in row], theirs, len(theirs))

    def nodes(self) -> Iterator[str]:
        nodes = list(self.tree.iter("numa"))
        if sizes := re.findall(r"node \d+ size: (\d+) MB", self.text):
            yield from self.differ("nodes", [int(node.attrib["memory"]) >> 20 for node in nodes],
                                   [int(size) for size in sizes], len(sizes))
        if found := re.search(r"^CPU\(s\): +(\d+)(?s:.*)Socket\(s\): +(\d+)(?s:.*)NUMA node\(s\): +(\d+)", self.text,
                              re.MULTILINE):
            ours = [len(list(self.tree.iter(kind))) for kind in ("cpu", "package", "numa", "core")]
            yield from self.differ("summaries of lscpu", ours, [*map(int, found.groups()), 0])


def main() -> int:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    counts: Counter[str] = Counter()
    paths = sorted(path for path in Path(sys.argv[2]).rglob("*") if path.is_file())
    faults = [f"{path}: {fault}" for path in paths for fault in Report(sys.argv[1], path, counts).faults()]
    print(*faults, ", ".join(f"{count} {what}" for what, count in counts.items()), sep="\n")
    print(f"{len(faults)} faults")
    return 1 if faults or not counts else 0


if __name__ == "__main__":
    sys.exit(main())
