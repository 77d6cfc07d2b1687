#!/usr/bin/env python3
"""Run the commands that the manual shows, and hold them to the output that it shows.

    run_examples.py BIN_FOLDER [PAGE...]

In a `console` block, a line that starts with `$ ` is a command. It must exit 0, or N if it ends in `# exits N`.
The lines after it must appear in its output, in order; `...` stands for anything.
"""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Step:
    command: str
    shown: list[str] = field(default_factory=list)


def steps_of(page: str) -> list[Step]:
    steps: list[Step] = []
    for block in re.findall(r"^```console\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        for line in block.splitlines():
            if line.startswith("$ "):
                steps.append(Step(line[2:]))
            elif steps[-1].command.endswith(("\\", "|")):
                steps[-1].command += "\n" + line
            elif line.strip():
                steps[-1].shown.append(line)
    return steps


def first_missing(shown: list[str], output: str) -> str | None:
    rest = output
    for line in shown:
        for piece in filter(None, (piece.strip() for piece in line.split("..."))):
            _, found, rest = rest.partition(piece)
            if not found:
                return line
    return None


def fault_in(step: Step, folder: str, env: dict[str, str]) -> str | None:
    done = subprocess.run(
        ["bash", "-c", step.command], cwd=folder, env=env, timeout=120, encoding="utf-8", errors="replace",
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )
    stated = re.search(r"# exits (\d+)$", step.command)
    if done.returncode != (int(stated[1]) if stated else 0):
        return f"exits {done.returncode}:\n{done.stdout}"
    missing = first_missing(step.shown, done.stdout)
    return missing and f"does not print\n{missing}\nbut\n{done.stdout}"


def broken_links(page: Path) -> list[str]:
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    return [target for target in targets if not (page.parent / target).exists()]


def main() -> int:
    env = os.environ | {"PATH": f"{Path(sys.argv[1]).resolve()}:{os.environ['PATH']}"}
    pages = [Path(name) for name in sys.argv[2:]] or sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    ran, faults = 0, []
    for page in pages:
        faults += [f"{page.name}: the link to {target} is broken" for target in broken_links(page)]
        with tempfile.TemporaryDirectory() as folder:
            for name in ("fixtures", "tools", "schemas", "examples"):
                Path(folder, name).symlink_to(ROOT / name)
            for step in steps_of(page.read_text("utf-8")):
                ran += 1
                if fault := fault_in(step, folder, env):
                    faults.append(f"{page.name}: `{step.command}` {fault}")
    print(*faults, f"{ran} commands ran, with {len(faults)} faults", sep="\n")
    return 1 if faults or not ran else 0


if __name__ == "__main__":
    sys.exit(main())
