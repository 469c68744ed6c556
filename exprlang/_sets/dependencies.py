"""Which fields of a set need which, and so the order in which to compute them."""

from collections.abc import Collection, Iterable, Mapping
from graphlib import TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

from exprlang._api.formula import FastFormula, Formula
from exprlang._core.tree import Field, children


class Reads(NamedTuple):
    sure: frozenset[str]
    possible: frozenset[str]
    """These too: what sandboxed code may bind itself, and the whole name of what may be a path."""


class Dependencies:
    """A field's own name in its formula is an input. Nothing here recurses, as fields may be thousands deep."""

    def __init__(self, reads: Mapping[str, Reads]) -> None:
        self._needs: dict[str, list[str]] = {}
        self._readers: dict[str, list[str]] = {}
        self._input_readers: dict[str, list[str]] = {}
        for name, (_, possible) in reads.items():
            self._needs[name] = sorted(each for each in possible if each in reads and each != name)
            for each in possible.difference(self._needs[name]):
                self._input_readers.setdefault(each, []).append(name)
        self.cycles: list[list[str]] = []
        """In each, a field needs the next and the last needs the first. `order` does without those needs."""
        self._break_cycles(reads)
        self.order = list(TopologicalSorter(self._needs).static_order())
        for name, needs in self._needs.items():
            for each in needs:
                self._readers.setdefault(each, []).append(name)
        self.inputs = frozenset(
            each for name in reads for each in reads[name].sure if each == name or each not in reads
        )
        self.possible_inputs = frozenset(self._input_readers)

    def needed_for(self, names: Iterable[str], *, known: Collection[str] = ()) -> set[str]:
        """These fields, and all that they need. What is `known` needs nothing, and is left out."""
        return _reachable(names, self._needs, known)

    def direct_needs(self, name: str) -> list[str]:
        return self._needs[name]

    def readers_of(self, name: str) -> list[str]:
        """Those that read it directly. A name that is both an input and a field is the input."""
        return self._input_readers.get(name) or self._readers.get(name, [])

    def affected_by(self, names: Iterable[str]) -> set[str]:
        return self.following(each for name in names for each in self.readers_of(name))

    def following(self, names: Iterable[str]) -> set[str]:
        """These fields, and all that need them."""
        return _reachable(names, self._readers, ())

    def _break_cycles(self, reads: Mapping[str, Reads]) -> None:
        """One walk, depth first, which goes on from where each cycle closed."""
        places = {name: place for place, name in enumerate(reads)}
        unwalked = {name: needs[::-1] for name, needs in self._needs.items()}
        for start in reads:
            path, depths = [start], {start: 0}
            while path:
                if not (left := unwalked[path[-1]]):
                    del depths[path.pop()]
                    if path:
                        unwalked[path[-1]].pop()
                elif left[-1] not in depths:
                    depths[left[-1]] = len(path)
                    path.append(left[-1])
                else:
                    depth = depths[left[-1]]
                    self._break(path[depth:], reads, places, unwalked)
                    while len(path) > depth + 1:
                        del depths[path.pop()]

    def _break(
        self, cycle: list[str], reads: Mapping[str, Reads], places: Mapping[str, int], unwalked: dict[str, list[str]]
    ) -> None:
        # Sandboxed code may have a variable of its own that is named like a field which uses it.
        doubtful = [(name, needed) for name, needed in pairwise([*cycle, cycle[0]]) if needed not in reads[name].sure]
        for name, needed in doubtful:
            self._needs[name].remove(needed)
            unwalked[name].pop()
        if not doubtful:
            first = cycle.index(min(cycle, key=places.__getitem__))
            self.cycles.append(cycle[first:] + cycle[:first])
            for name in cycle:
                self._needs[name], unwalked[name] = [], []


def reads_of(formula: Formula, computed: Collection[str], own: str) -> Reads:
    if not isinstance(formula, FastFormula) or formula.fields == formula._reads:
        return Reads(formula.fields, formula._reads)
    sure, possible, pending = set(), set(), [formula._accelerator.program.root]
    while pending:
        node = pending.pop()
        if isinstance(node, Field):
            possible.add(node.name)
            if not node.otherwise or (node.name in computed and node.name != own):
                sure.add(node.name)  # `{a.b}` is a path only where no field has that very name.
                continue
        pending += children(node)
    return Reads(frozenset(sure), frozenset(possible))


def _reachable(starts: Iterable[str], edges: Mapping[str, list[str]], barred: Collection[str]) -> set[str]:
    found, pending = set(), list(starts)
    while pending:
        if (name := pending.pop()) not in found and name not in barred:
            found.add(name)
            pending += edges.get(name, ())
    return found
