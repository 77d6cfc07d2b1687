#!/usr/bin/env python3
"""Plant each fault of make-node in a large fleet, and hold `topofile fleet` against a loop of hwloc-diff.

    fleet.py build/bin/topofile [--nodes 10000] [--hwloc BIN_FOLDER]

Exits 1 unless exactly the planted nodes are found and, from 10,000 nodes up, the targets for speed and memory are met.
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

MAKE_NODE = Path(__file__).resolve().parents[2] / "tools/make-node"
FAULTS = ["nic-missing", "gpu-missing", "link-width", "link-speed", "acs-on", "dimm-lost", "core-offline", "smt-off",
          "nic-moved", "firmware"]
HARMLESS = ["gpu-idle", "renumber"]
FULL_SIZE = 10_000
LEAST_RATIO = 15
MOST_MEGABYTES = 200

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


def time_fleet(topofile: Path, folder: Path) -> tuple[float, float, float, list[list[str]]]:
    """Seconds, seconds of CPU, peak megabytes, and the files of each group but the first."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    # GNU time forks from a small process; a child of ours would start at Python's own peak.
    done = subprocess.run(["/usr/bin/time", "--format=%M", topofile, "fleet", folder, "--json"],
                          capture_output=True, text=True)
    seconds = time.perf_counter() - start
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != 1:
        sys.exit(f"fleet exited {done.returncode}: {done.stderr}")
    report = json.loads(done.stdout)
    odd = [group["nodes"] for group in report["groups"][1:]] + [[entry["file"]] for entry in report["unreadable"]]
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, cpu, int(done.stderr.split()[-1]) * 1024 / 1e6, odd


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

        def write_nodes(tool: str) -> Path:
            (scratch / tool).mkdir()
            for number in range(1, args.nodes + 1):
                variant = variants[planted.get(number, "")]
                template = variant.ours if tool == "topofile" else variant.hwlocs
                (scratch / tool / f"{host_name(number)}.xml").write_text(template.sibling(number))
            return scratch / tool

        seconds, cpu, megabytes, odd = time_fleet(topofile, write_nodes("topofile"))
        shutil.rmtree(scratch / "topofile")
        hwloc_seconds = time_hwloc(args.hwloc, write_nodes("hwloc"))

    expected = [sorted(f"{host_name(number)}.xml" for number in planted if planted[number] == fault)
                for fault in FAULTS]
    exact = sorted(odd) == sorted(expected)
    ratio = hwloc_seconds / seconds
    print(f"{args.nodes} nodes: " + (f"found the {sum(map(len, odd))} faulty ones, in {len(odd)} groups, and no other"
                                     if exact else f"expected {sorted(expected)}, found {sorted(odd)}"))
    print(f"topofile fleet   {seconds:7.2f} s, {1000 * cpu / args.nodes:.2f} ms of CPU a node, {megabytes:.0f} MB")
    print(f"hwloc-diff loop  {hwloc_seconds:7.2f} s, {ratio:.1f} times as long")
    on_target = args.nodes < FULL_SIZE or (ratio >= LEAST_RATIO and megabytes < MOST_MEGABYTES)
    return 0 if exact and on_target else 1


if __name__ == "__main__":
    sys.exit(main())
