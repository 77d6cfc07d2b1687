#!/usr/bin/env python3
"""Time whole topofile processes against hwloc's, interleaved, on an invented node and on ten times that.

Each tool reads its own format. Prints Markdown tables, and exits 1 if a target is missed.
"""

import argparse
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOCKETS = (2, 20)
MOST_GROWTH = 12
LEAST_SECONDS = 4


@dataclass
class Job:
    name: str
    ours: str
    theirs: str = ""
    # The least speed-up on the small and on the large machine.
    targets: tuple[float, float] = (1, 1)
    their_env: dict[str, str] = field(default_factory=dict)
    linear: bool = True


FSROOT = {"HWLOC_FSROOT": "a", "HWLOC_COMPONENTS": "linux,stop"}
JOBS = [
    Job("capture sysfs to XML", "capture --root a -o out.xml", "{lstopo} -f --of xml out.xml", (2, 3.5), FSROOT),
    Job("load and write XML", "convert a.xml -o out.xml", "{lstopo} -f -i a.hwloc.xml --of xml out.xml", (3, 8)),
    Job("diff two files", "diff a.xml b.xml", "{diff} a.hwloc.xml b.hwloc.xml out.xml", (2.5, 8)),
    Job("render SVG", "render a.xml -o out.svg", "{lstopo} -f -i a.hwloc.xml --of svg out.svg", (2, 4)),
    Job("render PNG", "render a.xml -o out.png", "{cairo_lstopo} -f -i a.hwloc.xml --of png out.png", (1.5, 1.5)),
    Job("read hwloc's XML", "show --summary a.hwloc.xml", "{info} -i a.hwloc.xml --whole-io", linear=False),
    Job("load and write JSON", "convert a.json -o out.json"),
    Job("show", "show a.xml"),
    Job("validate", "validate a.xml"),
    Job("check", "check a.xml"),
    Job("query", "query a.xml core:all"),
    Job("place a rank on each GPU", "place a.xml -n {gpus}"),
]


@dataclass
class Bound:
    """A job that may take at most so many times as long as another program, on the small and the large machine."""

    name: str
    ours: str
    peer: str
    most: tuple[float, float]


LSPCI = "{lspci} -F a.hex -vvv"
BOUNDS = [
    Bound("diff, against parsing both files with pugixml", "diff a.xml b.xml", "{floor} a.xml b.xml", (math.inf, 2)),
    Bound("read `lspci -vvv`, against `lspci -F DUMP -vvv`", "show --summary a.lspci", LSPCI, (1, 1)),
    Bound("read that dump, against the same", "show --summary a.hex", LSPCI, (1, 1)),
    Bound("check sysfs with counters, against a capture", "check a", "{topofile} capture --root a", (2, 2)),
]


@dataclass
class Process:
    words: list[str]
    env: dict[str, str]
    times: list[float] = field(default_factory=list)

    def run(self) -> None:
        quiet = [(os.POSIX_SPAWN_OPEN, descriptor, os.devnull, os.O_WRONLY, 0) for descriptor in (1, 2)]
        start = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(self.words[0], self.words, self.env, file_actions=quiet), 0)
        self.times.append(time.perf_counter() - start)
        if status != 0:
            sys.exit(f"failed: {' '.join(self.words)}")

    def milliseconds(self) -> float:
        return 1000 * statistics.median(self.times)

    def peak_mib(self) -> float:
        # A child of this interpreter would inherit its peak, so a small program stands between.
        done = subprocess.run(["/usr/bin/time", "-f", "%M", *self.words], env=self.env, capture_output=True, check=True)
        return int(done.stderr.split()[-1]) / 1024


@dataclass
class Result:
    ms: float
    mib: float
    their_ms: float
    their_mib: float


def find_hwloc(folder: Path | None) -> dict[str, str]:
    system = Path(shutil.which("lstopo") or sys.exit("lstopo is not installed"))
    installer = ROOT.parent / "shared/tools/peer"
    if not folder:
        folder = Path(subprocess.check_output([installer], text=True).strip()) if installer.exists() else system.parent
    names = {"lstopo": "lstopo-no-graphics", "diff": "hwloc-diff", "info": "hwloc-info"}
    return {key: str(folder / name) for key, name in names.items()} | {"cairo_lstopo": str(system)}


def prepare(topofile: str, hwloc: dict[str, str], sockets: int) -> None:
    for host, name in enumerate("ab", 1):
        subprocess.run([ROOT / "tools/make-node", name, "--sockets", str(sockets), "--host", str(host)], check=True)
        subprocess.run([topofile, "capture", "--root", name, "-o", f"{name}.xml"], check=True)
        env = os.environ | FSROOT | {"HWLOC_FSROOT": name}
        subprocess.run([hwloc["lstopo"], "--of", "xml", f"{name}.hwloc.xml"], env=env, check=True)
    subprocess.run([topofile, "convert", "a.xml", "-o", "a.json"], check=True)
    Path("a.hex").write_bytes(subprocess.check_output(["lspci", "-O", "sysfs.path=a/sys/bus/pci", "-xxxx"]))
    Path("a.lspci").write_bytes(subprocess.check_output(["lspci", "-F", "a.hex", "-vvv"], stderr=subprocess.DEVNULL))


def measure(job: Job, topofile: str, fill: dict[str, str], runs: int) -> Result:
    ours = Process([topofile, *(word.format(**fill) for word in job.ours.split())], dict(os.environ))
    theirs = Process([word.format(**fill) for word in job.theirs.split()], os.environ | job.their_env)
    both = [ours, theirs] if job.theirs else [ours]
    # A virtual machine has slow spells, and one may outlast all the runs of a quick job.
    end = time.perf_counter() + (LEAST_SECONDS if job.theirs else 0)
    while len(ours.times) < runs or time.perf_counter() < end:
        for process in both:
            process.run()
    peer = (theirs.milliseconds(), theirs.peak_mib()) if job.theirs else (0, 0)
    return Result(ours.milliseconds(), ours.peak_mib(), *peer)


def report(results: dict[str, list[Result]], file_growth: float) -> list[str]:
    missed = ["file size growth"] if file_growth > MOST_GROWTH else []
    print("| Job | topofile, ms | hwloc, ms | Faster by | Peak MiB on the large one, ours / hwloc's |")
    print("|---|---|---|---|---|")
    for job in (job for job in JOBS if job.theirs):
        small, large = results[job.name]
        ratios = [result.their_ms / result.ms for result in (small, large)]
        print(
            f"| {job.name} | {small.ms:.1f} / {large.ms:.1f} | {small.their_ms:.1f} / {large.their_ms:.0f} "
            f"| **{ratios[0]:.1f}x / {ratios[1]:.1f}x** | {large.mib:.1f} / {large.their_mib:.1f} |"
        )
        slow = any(ratio < target for ratio, target in zip(ratios, job.targets))
        missed += [f"{job.name}: less than {job.targets[0]}x / {job.targets[1]}x"] * slow
        missed += [f"{job.name}: memory"] * (large.mib > large.their_mib)
    print("\n| Ten times the machine | Time | Memory |\n|---|---|---|")
    for job in (job for job in JOBS if job.linear):
        small, large = results[job.name]
        growth = (large.ms / small.ms, large.mib / small.mib)
        print(f"| {job.name} | {growth[0]:.1f}x | {growth[1]:.1f}x |")
        missed += [f"{job.name}: growth"] * (max(growth) > MOST_GROWTH)
    print(f"\nThe XML file grows {file_growth:.1f}x.")
    return missed


def report_bounds(results: dict[str, list[Result]]) -> list[str]:
    missed = []
    print("\n| Job | topofile, ms | The other, ms | Ours / the other's |\n|---|---|---|---|")
    for bound in BOUNDS:
        small, large = results[bound.name]
        ratios = [result.ms / result.their_ms for result in (small, large)]
        print(
            f"| {bound.name} | {small.ms:.1f} / {large.ms:.1f} | {small.their_ms:.1f} / {large.their_ms:.1f} "
            f"| **{ratios[0]:.2f} / {ratios[1]:.2f}** |"
        )
        missed += [bound.name] * any(ratio > most for ratio, most in zip(ratios, bound.most))
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topofile", type=Path)
    parser.add_argument("floor", type=Path, help="the program of floor.cpp")
    parser.add_argument("--hwloc", type=Path, help="the bin folder of the hwloc to time; PNG uses the one on PATH")
    parser.add_argument("--runs", type=int, default=60, help="at least, on the small machine; the large gets a quarter")
    args = parser.parse_args()
    topofile, hwloc = str(args.topofile.resolve()), find_hwloc(args.hwloc and args.hwloc.resolve())
    for key in ("lstopo", "cairo_lstopo"):
        print(subprocess.check_output([hwloc[key], "--version"], text=True).strip())
    print()
    jobs = JOBS + [Job(bound.name, bound.ours, bound.peer) for bound in BOUNDS]
    lspci = shutil.which("lspci") or sys.exit("lspci is not installed")
    programs = hwloc | {"topofile": topofile, "floor": str(args.floor.resolve()), "lspci": lspci}
    results: dict[str, list[Result]] = {job.name: [] for job in jobs}
    sizes = []
    for sockets, runs in zip(SOCKETS, (args.runs, max(1, args.runs // 4))):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            prepare(topofile, hwloc, sockets)
            sizes.append(Path("a.xml").stat().st_size)
            for job in jobs:
                results[job.name].append(measure(job, topofile, programs | {"gpus": str(4 * sockets)}, runs))
            os.chdir(ROOT)
    missed = report(results, sizes[1] / sizes[0]) + report_bounds(results)
    print("Missed: " + "; ".join(missed) if missed else "Every target holds.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
