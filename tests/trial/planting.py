"""What the planters of faults in hwloc's and NCCL's files share. Nothing here asks topofile anything."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element


@dataclass
class Fault:
    """What was done, in the golden file's addresses and numbers."""

    sort: str
    # The report must give each of these, as a change's object, among its related ones, or in its message.
    names: set[str] = field(default_factory=set)
    # What else a change may be about without being wrong.
    nearby: set[str] = field(default_factory=set)
    # CPUs that a change must list as gone.
    cpus: set[int] = field(default_factory=set)
    severity: str = "error"


class Machine:
    """A file that is being edited. Each planter returns None if the machine has no place left for its fault."""

    def __init__(self, root: Element, dice: random.Random) -> None:
        self.root = root
        self.dice = dice
        self.parents = {child: parent for parent in root.iter() for child in parent}
        self.touched: set[Element] = set()

    def planters(self) -> list[Callable[[], Fault | None]]:
        raise NotImplementedError

    def noises(self) -> list[Callable[[], None]]:
        raise NotImplementedError

    def above(self, element: Element) -> list[Element]:
        return [self.parents[element], *self.above(self.parents[element])] if element in self.parents else []

    def pick(self, candidates: Iterable[Element]) -> Element | None:
        """One that no earlier fault has touched, so that each fault has a right answer of its own."""
        free = [each for each in candidates if self.touched.isdisjoint(each.iter())]
        if not free:
            return None
        chosen = self.dice.choice(free)
        self.touched.update(chosen.iter())
        return chosen

    def remove(self, element: Element) -> None:
        self.touched.update(element.iter())
        self.parents[element].remove(element)

    def attach(self, element: Element, parent: Element) -> None:
        parent.append(element)
        self.parents[element] = parent

    def new_buses(self, used: set[int]) -> dict[int, int]:
        """Renumbers in order, as a BIOS update does: all by one step, or with a second step from some bus on."""
        room = 255 - max(used, default=255)
        step, further = self.dice.randint(0, min(room, 8)), 0
        if self.dice.random() < 0.3:
            further = self.dice.randint(0, min(room - step, 8))
        start = self.dice.choice(sorted(used)) if used else 0
        return {bus: bus and bus + step + (further if bus >= start else 0) for bus in used}


def bus_of(address: str) -> int:
    return int(address.split(":")[1], 16)


def on_bus(address: str, bus: int) -> str:
    domain, _, rest = address.split(":")
    return f"{domain}:{bus:02x}:{rest}"
