"""Faults and noise in hwloc's own syntax, versions 1 to 3."""

import re
from collections.abc import Callable
from xml.etree.ElementTree import Element

from planting import Fault, Machine, bus_of, on_bus

# Management consoles have a display class, and are no GPUs.
GPU_VENDORS = ("10de", "1002")


def bits(mask: str) -> set[int]:
    number = int("".join(word.removeprefix("0x").zfill(8) for word in mask.split(",")), 16)
    return {bit for bit in range(number.bit_length()) if number >> bit & 1}


def mask_of(members: set[int]) -> str:
    number = sum(1 << bit for bit in members)
    return ",".join(f"0x{number >> at & 0xffffffff:08x}" for at in range(max(members, default=0) // 32 * 32, -1, -32))


def is_gpu(function: Element) -> bool:
    kind = function.get("pci_type", "")
    return kind[:2] in ("03", "12") and kind[6:10] in GPU_VENDORS and kind[11:15] != "515e"


def is_card(function: Element) -> bool:
    return is_gpu(function) or function.get("pci_type", "").startswith(("01", "02", "0c06"))


def addresses(*elements: Element) -> set[str]:
    return {"pci:" + each.attrib["pci_busid"] for top in elements for each in top.iter() if "pci_busid" in each.attrib}


class Hwloc(Machine):
    def planters(self) -> list[Callable[[], Fault | None]]:
        return [
            self.lose_card,
            self.narrow_link,
            self.replace_card,
            self.move_card,
            self.lose_switch,
            self.lose_disk,
            self.lose_memory,
            self.take_core_offline,
            self.lose_socket,
            self.cut_gpu_off,
            self.lose_all_links,
        ]

    def noises(self) -> list[Callable[[], None]]:
        return [self.renumber_buses, self.rename_devices, self.become_sibling]

    def objects(self, *types: str, below: Element | None = None) -> list[Element]:
        return [each for each in (self.root if below is None else below).iter("object") if each.get("type") in types]

    def cards(self, below: Element | None = None) -> list[Element]:
        """Those with a slot to themselves, by their first function."""
        found = []
        for function in filter(is_card, self.objects("PCIDev", below=below)):
            port = self.parents[function]
            if "pci_busid" in port.attrib and function.attrib["pci_busid"].endswith(":00.0"):
                found.append(function)
        return found

    def pick_card(self, candidates: list[Element]) -> tuple[Element, Element] | None:
        port = self.pick(self.parents[card] for card in candidates)
        return None if port is None else (next(card for card in candidates if self.parents[card] is port), port)

    def surroundings(self, element: Element) -> set[str]:
        return addresses(element) | {
            "pci:" + up.attrib["pci_busid"] for up in self.above(element) if up.get("pci_busid")
        }

    def discard(self, element: Element) -> None:
        """With its rows in the matrices, and its memory attributes."""
        self.remove(element)
        gone = {each.get("gp_index", each.get("id", "").removeprefix("obj")) for each in element.iter("object")}
        nodes = {each.attrib["os_index"] for each in self.objects("NUMANode", below=element)}
        for matrix in self.matrices():
            by_os = matrix.get("indexing") == "os"
            lost: set[str] = (nodes if matrix.get("type") == "NUMANode" else set()) if by_os else gone
            indexes, cells = self.read_matrix(matrix)
            keep = [at for at, index in enumerate(indexes) if index.split(":")[-1] not in lost]
            self.write_matrix(matrix, [indexes[at] for at in keep], [[cells[r][c] for c in keep] for r in keep])
        for holder in self.root.findall("memattr"):
            for value in list(holder):
                if {value.get("target_obj_gp_index"), value.get("initiator_obj_gp_index", "-")} & gone:
                    holder.remove(value)
        for holder in self.root.iter("object"):
            for old_matrix in holder.findall("distances") if nodes else []:
                holder.remove(old_matrix)

    def matrices(self, *names: str) -> list[Element]:
        return [
            each for each in self.root if each.tag.startswith("distances2") and (not names or each.get("name") in names)
        ]

    @staticmethod
    def read_matrix(matrix: Element) -> tuple[list[str], list[list[str]]]:
        indexes, values = (
            " ".join(part.text or "" for part in matrix.findall(tag)).split() for tag in ("indexes", "u64values")
        )
        cells = iter(values)
        return indexes, [[next(cells) for _ in indexes] for _ in indexes]

    def write_matrix(self, matrix: Element, indexes: list[str], cells: list[list[str]]) -> None:
        if len(indexes) < 2:
            self.root.remove(matrix)
        matrix[:] = []
        matrix.set("nbobjs", str(len(indexes)))
        for tag, words in (("indexes", indexes), ("u64values", [cell for row in cells for cell in row])):
            part = Element(tag, length=str(len(" ".join(words)) + 1))
            part.text = " ".join(words) + " "
            matrix.append(part)

    def strike(self, members: set[int], sets: str, everywhere: bool) -> None:
        """An offline CPU stays in the machine's complete set, and in no other."""
        for each in self.root.iter():
            for name, mask in each.attrib.items():
                stays = not everywhere and name.startswith("complete") and each.get("type") == "Machine"
                if name.endswith(sets) and not stays and "..." not in mask:
                    each.set(name, mask_of(bits(mask) - members))

    def lose_card(self) -> Fault | None:
        if not (found := self.pick_card(self.cards())):
            return None
        card, port = found
        fault = Fault("card lost", {"pci:" + card.attrib["pci_busid"]}, self.surroundings(port))
        for each in [port] if self.dice.random() < 0.5 else port.findall("object"):
            self.discard(each)
        return fault

    def narrow_link(self) -> Fault | None:
        def is_steady(card: Element) -> bool:
            return float(card.get("pci_link_speed", 0)) > 0.5

        if not (found := self.pick_card([card for card in self.cards() if is_steady(card)])):
            return None
        card, port = found
        speed = min(s for end in found if (s := float(end.get("pci_link_speed", 0))) > 0) / self.dice.choice((2, 4))
        for end in port.iter("object"):
            if float(end.get("pci_link_speed", 0)) > 0:
                end.set("pci_link_speed", f"{speed:.6f}")
        # hwloc's one figure cannot tell a GPU's lost lanes from its idling.
        severity = "warning" if is_gpu(card) else "error"
        return Fault("link narrowed", {"pci:" + card.attrib["pci_busid"]}, addresses(port), severity=severity)

    def replace_card(self) -> Fault | None:
        if not (found := self.pick_card(self.cards())):
            return None
        card, port = found
        for function in self.objects("PCIDev", below=port):
            kind = function.attrib["pci_type"]
            function.set("pci_type", f"{kind[:11]}{int(kind[11:15], 16) ^ 0x100:04x}{kind[15:]}")
        return Fault("card replaced", {"pci:" + card.attrib["pci_busid"]}, addresses(port))

    def move_card(self) -> Fault | None:
        hosts = [each for each in self.objects("Bridge") if "pci_busid" not in each.attrib]
        if len(hosts) < 2 or not (found := self.pick_card(self.cards())):
            return None
        card, port = found
        others = [
            host
            for host in hosts
            if host not in self.above(card) and host not in self.touched and host.findall("object")
        ]
        if not others:
            return None
        host = self.dice.choice(others)
        self.touched.add(host)
        domain, first = re.split(r":\[|-", host.attrib["bridge_pci"])[:2]
        used = {bus_of(name[4:]) for name in addresses(self.root)} | {int(first, 16)}
        bus = next(bus for bus in [*range(int(first, 16), 256), *range(1, 256)] if bus not in used)
        fault = Fault("card moved", {"pci:" + card.attrib["pci_busid"]}, self.surroundings(port))
        slot = Element(
            "object",
            {key: value for key, value in port.attrib.items() if key not in ("gp_index", "id")},
            pci_busid=f"{domain}:{first}:1b.6",
            bridge_pci=f"{domain}:[{bus:02x}-{bus:02x}]",
            depth="1",
        )
        self.attach(slot, host)
        self.touched.add(slot)
        for function in self.objects("PCIDev", below=port):
            self.remove(function)
            function.set("pci_busid", domain + on_bus(function.attrib["pci_busid"], bus)[-8:])
            self.attach(function, slot)
        return fault

    def lose_switch(self) -> Fault | None:
        switch = self.pick(
            each for each in self.objects("Bridge") if each.get("depth") == "2" and len(self.cards(each)) > 1
        )
        if switch is None:
            return None
        fault = Fault(
            "switch lost", {"pci:" + card.attrib["pci_busid"] for card in self.cards(switch)}, self.surroundings(switch)
        )
        self.discard(switch)
        return fault

    def lose_disk(self) -> Fault | None:
        disks = [each for each in self.objects("OSDev") if re.fullmatch(r"sd[a-z]+|nvme\d+n\d+", each.get("name", ""))]
        controller = self.pick(self.parents[disk] for disk in disks if "pci_busid" in self.parents[disk].attrib)
        if controller is None:
            return None
        self.discard(self.dice.choice([disk for disk in disks if self.parents[disk] is controller]))
        # A file without any disk may have been told to leave them out.
        others_stay = any(disk not in self.touched for disk in disks) or sum(disk in list(controller) for disk in disks)
        self.touched.update(disks)
        return Fault(
            "disk lost", {"pci:" + controller.attrib["pci_busid"]}, severity="error" if others_stay else "warning"
        )

    def lose_memory(self) -> Fault | None:
        nodes = [
            node
            for node in self.objects("NUMANode")
            if int(node.get("local_memory", 0)) >= 2 << 30 and node not in self.touched
        ]
        if not nodes:
            return None
        node = self.dice.choice(nodes)
        self.touched.add(node)
        node.set("local_memory", str(int(node.attrib["local_memory"]) // 8 * self.dice.choice((4, 6, 7))))
        return Fault("memory lost", {"numa:" + node.attrib["os_index"]})

    def take_core_offline(self) -> Fault | None:
        def has_neighbours(core: Element) -> bool:
            home = next(
                up
                for up in self.above(core)
                if up.get("type") in ("Package", "Socket", "NUMANode", "Machine")
                or up.find("object[@type='NUMANode']") is not None
            )
            return sum(each not in self.touched for each in self.objects("Core", below=home)) > 1

        core = self.pick(
            core for core in self.objects("Core") if self.objects("PU", below=core) and has_neighbours(core)
        )
        if core is None:
            return None
        cpus = bits(core.attrib["cpuset"])
        self.discard(
            [
                core,
                *(up for up in self.above(core) if "Cache" in up.get("type", "") and bits(up.attrib["cpuset"]) == cpus),
            ][-1]
        )
        self.strike(cpus, "cpuset", everywhere=False)
        return Fault("core offline", cpus=cpus)

    def lose_socket(self) -> Fault | None:
        packages = [each for each in self.objects("Package", "Socket") if self.objects("PU", below=each)]

        def with_its_node(package: Element) -> Element:
            return [package, *(up for up in self.above(package) if up.get("cpuset") == package.get("cpuset"))][-1]

        top = self.pick(map(with_its_node, packages[1:]))
        if top is None:
            return None
        nodes = {int(node.attrib["os_index"]) for node in self.objects("NUMANode", below=top)}
        fault = Fault(
            "socket lost", nearby=addresses(top) | {f"numa:{node}" for node in nodes}, cpus=bits(top.attrib["cpuset"])
        )
        self.discard(top)
        self.strike(fault.cpus, "cpuset", everywhere=True)
        self.strike(nodes, "nodeset", everywhere=True)
        return fault

    def linked_gpus(self) -> tuple[Element, dict[int, Element]] | None:
        """The matrix of links, and the GPU of each row that has one."""
        for matrix in self.matrices("NVLinkBandwidth", "XGMIBandwidth"):
            views = {each.get("gp_index"): each for each in self.objects("OSDev")}
            indexes = [index.split(":")[-1] for index in self.read_matrix(matrix)[0]]
            return matrix, {row: self.parents[views[index]] for row, index in enumerate(indexes) if index in views}
        return None

    def cut_gpu_off(self) -> Fault | None:
        if not (found := self.linked_gpus()) or found[0] in self.touched:
            return None
        matrix, gpus = found
        indexes, cells = self.read_matrix(matrix)

        def is_linked(gpu: Element) -> bool:
            return any(
                cell != "0" and gpus.get(column) is not gpu
                for row in gpus
                if gpus[row] is gpu
                for column, cell in enumerate(cells[row])
            )

        if len(set(gpus.values())) < 3 or (gpu := self.pick(filter(is_linked, gpus.values()))) is None:
            return None
        self.touched.update([matrix, *gpus.values()])
        for row, cell_row in enumerate(cells):
            for column in range(len(cell_row)):
                if (gpus.get(row) is gpu) != (gpus.get(column) is gpu):
                    cell_row[column] = "0"
        self.write_matrix(matrix, indexes, cells)
        return Fault("GPU cut off", {"pci:" + gpu.attrib["pci_busid"]})

    def lose_all_links(self) -> Fault | None:
        if not (found := self.linked_gpus()) or not self.touched.isdisjoint([found[0], *found[1].values()]):
            return None
        matrix, gpus = found
        cells = self.read_matrix(matrix)[1]
        linked = [
            gpu
            for row, gpu in gpus.items()
            if any(cell != "0" and gpus.get(at) is not gpu for at, cell in enumerate(cells[row]))
        ]
        self.touched.update(gpus.values())
        self.remove(matrix)
        return Fault("all links lost", {"pci:" + gpu.attrib["pci_busid"] for gpu in linked})

    def renumber_buses(self) -> None:
        ranges = [each for each in self.root.iter() if "bridge_pci" in each.attrib]
        ends = {each: [int(bus, 16) for bus in each.attrib["bridge_pci"][-6:-1].split("-")] for each in ranges}
        buses = self.new_buses(
            {bus_of(name[4:]) for name in addresses(self.root)} | {bus for pair in ends.values() for bus in pair}
        )
        for each in self.root.iter():
            if address := each.get("pci_busid"):
                each.set("pci_busid", on_bus(address, buses[bus_of(address)]))
            if each in ends:
                each.set(
                    "bridge_pci",
                    "{}[{:02x}-{:02x}]".format(each.attrib["bridge_pci"][:-7], *(buses[bus] for bus in ends[each])),
                )

    def rename_devices(self) -> None:
        """As another order of probing does."""
        for pattern in (r"mlx\d_\d+", r"sd[a-z]+", r"nvme\d+n1", r"card\d+", r"eth\d+"):
            devices = [each for each in self.objects("OSDev") if re.fullmatch(pattern, each.get("name", ""))]
            names = [device.attrib["name"] for device in devices]
            for device, name in zip(devices, self.dice.sample(names, len(names))):
                device.set("name", name)

    def become_sibling(self) -> None:
        for info in self.root.iter("info"):
            if re.search(r"HostName|Serial|GUID|UUID|^Address$|GID", info.attrib["name"]):
                info.set("value", re.sub(r"\d", lambda _: str(self.dice.randrange(10)), info.attrib["value"]))
        for node in self.objects("NUMANode"):
            if (size := int(node.get("local_memory", 0))) > 1 << 30:
                node.set("local_memory", str(size - 4096 * self.dice.randrange(20000)))
