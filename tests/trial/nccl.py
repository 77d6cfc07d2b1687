"""Faults and noise in the syntax of NCCL and RCCL."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

from planting import Fault, Machine, bus_of, on_bus

LINKS = ("nvlink", "xgmi")


def name_of(function: Element) -> str:
    return "pci:" + function.attrib["busid"].lower()


def names_in(top: Element) -> set[str]:
    return set(map(name_of, top.iter("pci")))


def is_gpu(card: Element) -> bool:
    return card.get("class", "").startswith(("0x03", "0x12"))


def links_of(top: Element) -> list[Element]:
    return [each for each in top.iter() if each.tag in LINKS]


class Nccl(Machine):
    def planters(self) -> list[Callable[[], Fault | None]]:
        return [
            self.lose_card,
            self.narrow_link,
            self.slow_link,
            self.replace_card,
            self.move_card,
            self.lose_switch,
            self.lose_socket,
            self.lose_port,
            self.lose_one_link,
            self.cut_gpu_off,
            self.lose_all_links,
        ]

    def noises(self) -> list[Callable[[], None]]:
        return [self.renumber_buses, self.reorder]

    def cards(self, top: Element | None = None) -> list[Element]:
        """A switch that an earlier fault emptied is none."""
        functions = (self.root if top is None else top).iter("pci")
        return [
            each
            for each in functions
            if each not in self.parents.values() or each.find("gpu") is not None or each.find("nic") is not None
        ]

    def surroundings(self, element: Element) -> set[str]:
        return names_in(element) | {name_of(up) for up in self.above(element) if up.tag == "pci"}

    def cut_links_to(self, names: set[str]) -> None:
        for link in links_of(self.root):
            if "pci:" + link.attrib["target"].lower() in names:
                self.parents[link].remove(link)

    def discard(self, element: Element, fault: Fault) -> Fault:
        """NCCL writes a switch only for what is below it."""
        while self.parents[element].tag == "pci" and len(self.parents[element]) == 1 and self.dice.random() < 0.8:
            element = self.parents[element]
        self.remove(element)
        if self.dice.random() < 0.7:
            self.cut_links_to(names_in(element))
        return fault

    def lose_card(self) -> Fault | None:
        if (card := self.pick(self.cards())) is None:
            return None
        # A job on one node uses no NIC.
        alike = [each for each in self.cards() if each.get("class", "")[:4] == "0x02" and each not in self.touched]
        last_nic = card.get("class", "")[:4] == "0x02" and not alike
        self.touched.update(alike[:1])
        return self.discard(
            card,
            Fault("card lost", {name_of(card)}, self.surroundings(card), severity="warning" if last_nic else "error"),
        )

    def narrow_link(self) -> Fault | None:
        if (card := self.pick(each for each in self.cards() if each.get("link_width") in ("4", "8", "16"))) is None:
            return None
        card.set("link_width", str(int(card.attrib["link_width"]) // 2))
        return Fault("link narrowed", {name_of(card)})

    def slow_link(self) -> Fault | None:
        if (
            card := self.pick(each for each in self.cards() if each.get("link_speed", "").startswith(("8", "16", "32")))
        ) is None:
            return None
        card.set("link_speed", "5.0 GT/s PCIe")
        return Fault("link slowed", {name_of(card)}, severity="warning" if is_gpu(card) else "error")

    def replace_card(self) -> Fault | None:
        if (card := self.pick(each for each in self.cards() if "device" in each.attrib)) is None:
            return None
        card.set("device", f"{int(card.attrib['device'], 16) ^ 0x100:#06x}")
        return Fault("card replaced", {name_of(card)})

    def move_card(self) -> Fault | None:
        """To another switch or socket. It is never alone on its switch, which would then look moved instead."""
        if (
            card := self.pick(
                each for each in self.cards() if sum(other not in self.touched for other in self.parents[each]) > 1
            )
        ) is None:
            return None
        holders = [
            each for each in self.root.iter() if each.tag == "cpu" or each.tag == "pci" and each.find("pci") is not None
        ]
        holders = [each for each in holders if each is not self.parents[card] and self.touched.isdisjoint(each.iter())]
        if not holders:
            return None
        fault = Fault("card moved", {name_of(card)})
        holder = self.dice.choice(holders)
        self.touched.update([*self.parents[card].iter(), *holder.iter()])
        self.remove(card)
        self.attach(card, holder)
        return fault

    def lose_switch(self) -> Fault | None:
        if (switch := self.pick(each for each in self.root.iter("pci") if len(self.cards(each)) > 1)) is None:
            return None
        return self.discard(
            switch, Fault("switch lost", set(map(name_of, self.cards(switch))), self.surroundings(switch))
        )

    def lose_socket(self) -> Fault | None:
        if (socket := self.pick(self.root.findall("cpu")[1:])) is None:
            return None
        return self.discard(socket, Fault("socket lost", {"numa:" + socket.attrib["numaid"]}, names_in(socket)))

    def lose_port(self) -> Fault | None:
        if (card := self.pick(each for each in self.cards() if len(each.findall("nic/net")) > 1)) is None:
            return None
        self.remove(card.findall("nic/net")[-1])
        return Fault("port lost", {name_of(card)})

    def linked_gpus(self) -> list[Element]:
        """None once any is touched, since a link has two ends."""
        gpus = [card for card in self.cards() if links_of(card)]
        spoiled = any(each.tag == "gpu" for each in self.touched)
        self.touched.update(part for gpu in gpus for part in gpu.iter())
        return [] if spoiled or len(gpus) < 3 else gpus

    def lose_one_link(self) -> Fault | None:
        if not (gpus := self.linked_gpus()):
            return None
        gpu = self.dice.choice(gpus)
        link = self.dice.choice(links_of(gpu))
        peer = "pci:" + link.attrib["target"].lower()
        self.remove(link)
        for back in (back for other in gpus if name_of(other) == peer for back in links_of(other)):
            if "pci:" + back.attrib["target"].lower() == name_of(gpu):
                self.remove(back)
        return Fault("link lost", {name_of(gpu), peer})

    def cut_gpu_off(self) -> Fault | None:
        if not (gpus := self.linked_gpus()):
            return None
        gpu = self.dice.choice(gpus)
        for link in links_of(gpu):
            self.remove(link)
        self.cut_links_to({name_of(gpu)})
        return Fault("GPU cut off", {name_of(gpu)})

    def lose_all_links(self) -> Fault | None:
        if not (gpus := self.linked_gpus()):
            return None
        for link in links_of(self.root):
            self.remove(link)
        return Fault("all links lost", set(map(name_of, gpus)))

    def renumber_buses(self) -> None:
        places = [(each, key) for each in self.root.iter() for key in ("busid", "target") if key in each.attrib]
        buses = self.new_buses({bus_of(each.attrib[key]) for each, key in places})
        for each, key in places:
            each.set(key, on_bus(each.attrib[key], buses[bus_of(each.attrib[key])]))

    def reorder(self) -> None:
        """NCCL lists devices in the order of the job's ranks."""
        for each in list(self.root.iter()):
            each[:] = self.dice.sample(list(each), len(each))
        gpus = list(self.root.iter("gpu"))
        for gpu, rank in zip(gpus, self.dice.sample(range(len(gpus)), len(gpus))):
            gpu.set("rank", str(rank))
