#!/usr/bin/python3
"""Checks the dependencies between C files against a table of layers.

Usage: check_layers.py LAYERS_FILE OBJECT_DIRECTORY SOURCE...

A unit is a .c file together with the header of the same name. It depends on another unit if it
includes that unit's header, or if its object file refers to a symbol that the other defines. The
check fails if a dependency is not allowed by LAYERS_FILE, or if the units form a cycle.
"""
import ctypes
import graphlib
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

# For each unit, the units that it depends on, each with one header or symbol as the reason.
Dependencies = dict[str, dict[str, str]]
# For each module, every module that it may depend on.
Layers = dict[str, set[str]]

INCLUDE_PATTERN = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
PUBLIC_SYMBOL_PREFIX = "fpx_"


def read_layers(path: Path) -> Layers:
    direct: Layers = {}
    for line in path.read_text().splitlines():
        module, _, allowed = line.partition("#")[0].partition(":")
        if module.strip():
            direct[module.strip()] = set(allowed.split())

    layers: Layers = {}
    for module in graphlib.TopologicalSorter(direct).static_order():
        if module not in direct:
            sys.exit(f"{path}: the module {module} is used, but has no line of its own")
        layers[module] = {module}.union(*(layers[lower] for lower in direct[module]))
    return layers


def find_module(layers: Layers, unit: str) -> str | None:
    """Returns the longest module name that is the unit itself or one of its directories."""
    candidates = (str(path) for path in (Path(unit), *Path(unit).parents))
    return next((name for name in candidates if name in layers), None)


def get_unit(path: Path) -> str:
    return str(path.resolve().relative_to(Path.cwd()).with_suffix(""))


def add_includes(dependencies: Dependencies, sources: list[Path]) -> None:
    public_directories = {source.parent for source in sources if source.parent.name == "include"}
    for source in sources:
        directories = (source.parent, Path(), *sorted(public_directories))
        for name in INCLUDE_PATTERN.findall(source.read_text()):
            header = next((path / name for path in directories if (path / name).is_file()), None)
            if header:
                dependencies[get_unit(source)][get_unit(header)] = f"includes {name}"


def add_symbols(dependencies: Dependencies, layers: Layers, sources: list[Path],
                object_directory: Path) -> None:
    units = {str(object_directory / source.with_suffix(".o")): get_unit(source)
             for source in sources if source.suffix == ".c"}
    listing = subprocess.run(["nm", "--extern-only", "--portability", "--print-file-name", *units],
                             check=True, stdout=subprocess.PIPE, text=True).stdout
    definitions: dict[str, list[str]] = defaultdict(list)
    references: list[tuple[str, str]] = []
    for line in listing.splitlines():
        object_path, _, entry = line.partition(": ")
        symbol, kind = entry.split()[:2]
        if kind in "Uw":
            references.append((units[object_path], symbol))
        else:
            definitions[symbol].append(units[object_path])

    libc = ctypes.CDLL("libc.so.6")
    for unit, symbol in references:
        # A program may interpose a libc function, which others then still take from libc.
        if hasattr(libc, symbol):
            continue
        # Several programs may define one name. The link then takes it from an allowed module.
        definers = definitions[symbol]
        allowed = [other for other in definers if is_allowed(layers, unit, other)]
        # An exported function belongs to its public header, except inside its own library.
        if symbol.startswith(PUBLIC_SYMBOL_PREFIX) and not any(
                is_allowed(layers, other, unit) for other in definers):
            continue
        for other in allowed or definers:
            dependencies[unit].setdefault(other, f"uses {symbol}")


def is_allowed(layers: Layers, unit: str, other: str) -> bool:
    module = find_module(layers, unit)
    return module is not None and find_module(layers, other) in layers[module]


def find_layer_errors(dependencies: Dependencies, layers: Layers) -> list[str]:
    errors = []
    for unit, used in sorted(dependencies.items()):
        module = find_module(layers, unit)
        if module is None:
            errors.append(f"{unit} is in no module of the layer table")
            continue
        errors += [f"{unit} {reason}, but {module} may not depend on {find_module(layers, other)}"
                   for other, reason in sorted(used.items()) if not is_allowed(layers, unit, other)]
    return errors


def find_cycle_errors(dependencies: Dependencies) -> list[str]:
    """Reports cycles one at a time, and removes an edge of each to find the next."""
    graph = {unit: set(used) - {unit} for unit, used in dependencies.items()}
    errors: list[str] = []
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return errors
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            steps = [f"\n    {unit} {dependencies[unit][other]}"
                     for unit, other in zip(cycle, cycle[1:])]
            errors.append("dependency cycle:" + "".join(steps))
            graph[cycle[0]].remove(cycle[1])


def main() -> int:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    layers = read_layers(Path(sys.argv[1]))
    sources = [Path(name) for name in sys.argv[3:]]
    dependencies: Dependencies = {get_unit(source): {} for source in sources}
    add_includes(dependencies, sources)
    add_symbols(dependencies, layers, sources, Path(sys.argv[2]))

    errors = find_layer_errors(dependencies, layers) + find_cycle_errors(dependencies)
    for error in errors:
        print(error, file=sys.stderr)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
