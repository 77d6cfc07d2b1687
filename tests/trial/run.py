#!/usr/bin/env python3
"""Plants one to three faults, with and without harmless noise, in hwloc and NCCL files, and judges `topofile diff`.

A trial is right if every fault is named at its severity, and no error names anything else. Each seed also tries
noise alone, which must draw no error and no warning. Exits 1 below 99% right, on any alarm, or if a trial with a
fault passes without a word.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from hwloc import Hwloc
from nccl import Nccl
from planting import Fault, Machine

Change = dict[str, Any]


def open_machine(file: Path, dice: random.Random) -> Machine:
    root = ElementTree.parse(file).getroot()
    return Nccl(root, dice) if root.tag == "system" else Hwloc(root, dice)


def plant(machine: Machine) -> list[Fault]:
    wanted = machine.dice.randint(1, 3)
    planters = machine.planters() * 2
    faults: list[Fault] = []
    for planter in machine.dice.sample(planters, len(planters)):
        if len(faults) < wanted and (fault := planter()):
            faults.append(fault)
    return faults


def add_noise(machine: Machine) -> None:
    noises = machine.noises()
    for noise in machine.dice.sample(noises, machine.dice.randint(1, len(noises))):
        noise()


def diff(topofile: Path, golden: Path, machine: Machine, scratch: Path) -> list[Change]:
    ElementTree.ElementTree(machine.root).write(scratch)
    done = subprocess.run([topofile, "diff", golden, scratch, "--json"], capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(f"{golden}: {done.stderr}")
    changes: list[Change] = json.loads(done.stdout)["changes"]
    return changes


def cpus_gone(change: Change) -> set[int]:
    def members(text: str | None) -> set[int]:
        ranges = [[int(end) for end in part.split("-")] for part in (text or "").split(",") if part]
        return {cpu for ends in ranges for cpu in range(ends[0], ends[-1] + 1)}

    if change["attribute"] not in ("cpus", "offline_cpus") or change["kind"] != "removed":
        return set()
    return members(change["old"]) | members(change["new"])


def is_named(fault: Fault, changes: list[Change]) -> bool:
    grave = [change for change in changes if change["severity"] in ("error", fault.severity)]
    named = {name for change in grave for name in (change["object"], *change.get("related", []))}
    return fault.names <= named and fault.cpus <= {cpu for change in grave for cpu in cpus_gone(change)}


def verdict_on(faults: list[Fault], changes: list[Change]) -> str:
    if not changes:
        return "silent"
    if not all(is_named(fault, changes) for fault in faults):
        return "missed"
    names = {name for fault in faults for name in fault.names | fault.nearby}
    cpus = {cpu for fault in faults for cpu in fault.cpus}
    errors = [change for change in changes if change["severity"] == "error"]
    fair = all(change["object"] in names or set() < cpus_gone(change) <= cpus for change in errors)
    return "right" if fair else "wrong"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("topofile", type=Path)
    parser.add_argument("folders", type=Path, nargs="+", help="each gets an equal share of the seeds")
    parser.add_argument("--seeds", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--keep", type=Path, help="a folder for the files of the trials that fail")
    arguments = parser.parse_args()
    folders = [sorted(folder.glob("*.xml")) for folder in arguments.folders]
    tally: Counter[str] = Counter()
    planted: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, "input.xml")

        def record(verdict: str, seed: int, golden: Path, faults: list[Fault], changes: list[Change]) -> None:
            tally[verdict] += 1
            if verdict not in ("right", "quiet"):
                print(f"{verdict}: seed {seed}, {golden.name}")
                for fault in faults:
                    print(f"  planted  {fault.sort}", *sorted(fault.names)[:4], *sorted(fault.cpus)[:4])
                for change in changes[:5]:
                    print(f"  {change['severity']:8} {change['object']} {change['message']}"[:200])
                if arguments.keep:
                    (arguments.keep / f"{seed}-{verdict}.xml").write_bytes(scratch.read_bytes())

        for seed in range(arguments.first, arguments.first + arguments.seeds):
            dice = random.Random(seed)
            faults: list[Fault] = []
            while not faults:
                golden = dice.choice(dice.choice(folders))
                machine = open_machine(golden, dice)
                faults = plant(machine)
            if dice.random() < 0.5:
                add_noise(machine)
            planted.update(fault.sort for fault in faults)
            changes = diff(arguments.topofile, golden, machine, scratch)
            record(verdict_on(faults, changes), seed, golden, faults, changes)

            machine = open_machine(golden, dice)
            add_noise(machine)
            changes = diff(arguments.topofile, golden, machine, scratch)
            record(
                "alarm" if any(each["severity"] != "info" for each in changes) else "quiet", seed, golden, [], changes
            )

    print("planted:", ", ".join(f"{count} {sort}" for sort, count in planted.most_common()))
    print(
        f"{tally['right']} of {arguments.seeds} right ({tally['right'] / arguments.seeds:.2%}):",
        f"{tally['missed']} missed, {tally['wrong']} named the wrong thing, {tally['silent']} passed in silence;",
        f"{tally['alarm']} alarms on noise",
    )
    return 1 if tally["right"] < 0.99 * arguments.seeds or tally["silent"] or tally["alarm"] else 0


if __name__ == "__main__":
    sys.exit(main())
