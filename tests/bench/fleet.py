#!/usr/bin/env python3
"""Plant each fault of make-node in a large fleet, and hold `topofile fleet` against a loop of hwloc-diff.

    fleet.py build/bin/topofile [--nodes 10000] [--peer-nodes N] [--hwloc BIN_FOLDER]

Exits 1 unless exactly the planted nodes are found and, from 10,000 nodes up, the targets for speed and memory are met.
It also times --by change --check --spec, and a fleet in which every node differs, at a tenth of the size and in full.
Each tool reads its own format, from the page cache. 10,000 nodes take about 6 GB in the temporary folder.
"""

import argparse
import json
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MAKE_NODE = Path(__file__).resolve().parents[2] / "tools/make-node"
FAULTS = ["nic-missing", "gpu-missing", "link-width", "link-speed", "acs-on", "dimm-lost", "core-offline", "smt-off",
          "nic-moved", "firmware"]
HARMLESS = ["gpu-idle", "renumber"]
FULL_SIZE = 10_000
LEAST_RATIO = 60
MOST_MEGABYTES = 100
MOST_FOR_JUDGING = 2
MOST_FOR_TEN_TIMES = 15

MEMORY = r' (?:local_)?memory="'
HOST = r' host_name="|"HostName" value="'
IDENTITY = r' (?:\w*serial|\w*guid|mac)="|"(?:\w*Serial\w*|\w*GUID|Address)" value="'
VARIABLE = re.compile(f'({MEMORY}|{HOST}|{IDENTITY})([^"]+)')


class Template:
    """A capture, cut at the values that differ between siblings."""

    def __init__(self, text: str) -> None:
        self.parts = VARIABLE.split(text)

    def sibling(self, number: int) -> str:
        jitter = random.Random(number)
        parts = self.parts.copy()
        for at in range(1, len(parts), 3):
            key, value = parts[at:at + 2]
            if "memory" in key:
                parts[at + 1] = str(int(value) + 4096 * jitter.randint(-12000, 12000))
            elif "host" in key.lower():
                parts[at + 1] = host_name(number)
            else:
                parts[at + 1] = f"{value[:-5]}{number >> 8 & 0xff:02x}{value[-3:-2]}{number & 0xff:02x}"
        return "".join(parts)


@dataclass
class Variant:
    ours: Template
    hwlocs: Template


def host_name(number: int) -> str:
    return f"node{number:05d}"


def output_of(*command: object, env: dict[str, str] | None = None) -> str:
    return subprocess.run([str(word) for word in command], env=env, stdout=subprocess.PIPE, text=True,
                          check=True).stdout


def capture(fault: str, cores: int, topofile: Path, hwloc: Path, scratch: Path) -> Variant:
    root = scratch / "root"
    output_of(sys.executable, MAKE_NODE, root, "--cores", cores, *(["--fault", fault] if fault else []))
    ours = output_of(topofile, "capture", "--root", root)
    theirs = output_of(hwloc / "lstopo-no-graphics", "--of", "xml",
                       env={"HWLOC_FSROOT": str(root), "HWLOC_COMPONENTS": "linux,stop"})
    shutil.rmtree(root)
    return Variant(Template(ours), Template(theirs))


def plan(nodes: int) -> dict[int, str]:
    """Each fault goes to one node or two, and each harmless oddity to one in a hundred."""
    planted = FAULTS + FAULTS[::2] + HARMLESS * (1 + nodes // 100)
    return dict(zip(random.Random(1).sample(range(2, nodes + 1), len(planted)), planted))


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    report: dict[str, Any]

    def line(self, label: str, nodes: int) -> str:
        return (f"{label:28}{self.seconds:7.2f} s, {1000 * self.cpu_seconds / nodes:.2f} ms of CPU a node, "
                f"{self.megabytes:.0f} MB")


def time_fleet(topofile: Path, *arguments: str | Path) -> Run:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    # GNU time forks from a small process; a child of ours would start at Python's own peak.
    done = subprocess.run(["/usr/bin/time", "--format=%M", topofile, "fleet", *arguments, "--json"],
                          capture_output=True, text=True)
    seconds = time.perf_counter() - start
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != 1:
        sys.exit(f"fleet exited {done.returncode}: {done.stderr}")
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Run(seconds, cpu, int(done.stderr.split()[-1]) * 1024 / 1e6, json.loads(done.stdout))


def time_distinct(topofile: Path, files: list[Path], options: list[str | Path]) -> tuple[Run, Run]:
    """Gives each node its own firmware on one NIC, and its own rate on one port. Times a tenth of them, and all."""
    for number, file in enumerate(files):
        text = file.read_text().replace('firmware="28.39.3004"', f'firmware="28.40.{number}"', 1)
        file.write_text(text.replace('rate="400000" link_layer="infiniband"',
                                     f'rate="{1000 * (number % 300 + 1)}" link_layer="infiniband"', 1))
    return time_fleet(topofile, *files[::10], *options), time_fleet(topofile, files[0].parent, *options)


def time_hwloc(hwloc: Path, folder: Path) -> float:
    loop = 'for file in "$1"/*.xml; do "$0" "$1/node00001.xml" "$file"; done >/dev/null 2>&1'
    # The loop hides failures, so see first that hwloc-diff runs and can read the files.
    subprocess.run([hwloc / "hwloc-diff", *[folder / "node00001.xml"] * 2], capture_output=True, check=True)
    start = time.perf_counter()
    subprocess.run(["sh", "-c", loop, hwloc / "hwloc-diff", folder])
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("topofile", type=Path)
    parser.add_argument("--nodes", type=int, default=FULL_SIZE)
    parser.add_argument("--peer-nodes", type=int, help="time the loop on only so many, and scale that up")
    parser.add_argument("--cores", type=int, default=96, help="for each socket; 16 makes a quick trial")
    parser.add_argument("--hwloc", type=Path, default=Path(shutil.which("hwloc-diff") or "/usr/bin/hwloc-diff").parent,
                        help="the folder of hwloc's programs")
    args = parser.parse_args()
    if args.nodes < 50:
        parser.error("needs at least 50 nodes")
    topofile = args.topofile.resolve()
    planted = plan(args.nodes)

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        variants = {fault: capture(fault, args.cores, topofile, args.hwloc, scratch)
                    for fault in ["", *FAULTS, *HARMLESS]}

        def write_nodes(tool: str, count: int) -> Path:
            (scratch / tool).mkdir()
            for number in range(1, count + 1):
                variant = variants[planted.get(number, "")]
                template = variant.ours if tool == "topofile" else variant.hwlocs
                (scratch / tool / f"{host_name(number)}.xml").write_text(template.sibling(number))
            return scratch / tool

        folder = write_nodes("topofile", args.nodes)
        output_of(topofile, "check", folder / "node00001.xml", "--write-spec", scratch / "spec.toml")
        judging: list[str | Path] = ["--by", "change", "--check", "--spec", scratch / "spec.toml"]
        plain = time_fleet(topofile, folder)
        judged = time_fleet(topofile, folder, *judging)
        tenth, distinct = time_distinct(topofile, sorted(folder.iterdir()), judging)
        shutil.rmtree(folder)
        peers = min(args.peer_nodes or args.nodes, args.nodes)
        hwloc_seconds = time_hwloc(args.hwloc, write_nodes("hwloc", peers)) * args.nodes / peers

    odd = [group["nodes"] for group in plain.report["groups"][1:]]
    odd += [[entry["file"]] for entry in plain.report["unreadable"]]
    # An idle GPU gets a note.
    faults = [line for line in judged.report["changes"] + judged.report["findings"] if line["severity"] != "info"]
    named = {f"{host}.xml" for line in faults for host in line["hosts"]}
    expected = [sorted(f"{host_name(number)}.xml" for number in planted if planted[number] == fault)
                for fault in FAULTS]
    exact = sorted(odd) == sorted(expected) and named == {file for files in expected for file in files}
    exact = exact and len(distinct.report["groups"]) == args.nodes
    ratio = hwloc_seconds / plain.seconds
    judging_ratio = judged.seconds / plain.seconds
    growth = distinct.cpu_seconds / tenth.cpu_seconds
    if exact:
        print(f"{args.nodes} nodes: found the {sum(map(len, odd))} faulty ones, in {len(odd)} groups, and no other")
    else:
        print(f"{args.nodes} nodes: expected {sorted(expected)}, found {sorted(odd)} and {sorted(named)}")
    print(plain.line("topofile fleet", args.nodes))
    print(f"{'hwloc-diff loop':28}{hwloc_seconds:7.2f} s, {ratio:.1f} times as long"
          + (f" (scaled up from {peers} nodes)" if peers < args.nodes else ""))
    print(judged.line("--by change --check --spec", args.nodes) + f", {judging_ratio:.2f} times as long")
    print(distinct.line("the same, all nodes differ", args.nodes) + f", {growth:.1f} times the CPU of a tenth")
    on_target = args.nodes < FULL_SIZE or (
        ratio >= LEAST_RATIO and max(plain.megabytes, judged.megabytes) < MOST_MEGABYTES
        and judging_ratio <= MOST_FOR_JUDGING and growth <= MOST_FOR_TEN_TIMES)
    return 0 if exact and on_target else 1


if __name__ == "__main__":
    sys.exit(main())
