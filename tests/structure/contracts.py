"""A contract for import-linter. Its own `acyclic_siblings` misses a cycle through a package's `__init__`."""

from graphlib import CycleError, TopologicalSorter

from importlinter import Contract, ContractCheck, output


class Acyclic(Contract):
    """Imports inside functions and under `TYPE_CHECKING` count too."""

    def check(self, graph, verbose):
        try:
            TopologicalSorter({each: graph.find_modules_directly_imported_by(each) for each in graph.modules}).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"cycle": error.args[1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check):
        output.print_error(" -> ".join(reversed(check.metadata["cycle"])))
