"""Each layer imports only from those before it, there is no circle, and start-up loads no more than it needs."""

import ast
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter

import pytest
from support import ROOT

from wavesmith.cli import main

PACKAGE = ROOT / "src" / "wavesmith"
# Names in one group do not import each other.
LAYERS = [
    {"packed", "records", "regexes"},
    {"errors", "options", "deferred"},
    {"isa"},
    {"expressions"},
    {"formulas"},
    {"codec"},
    {"semantics"},
    {"program"},
    {"objfile"},
    {"source"},
    {"inputs", "analysis"},
    {"machine"},
    {"rules", "listing"},
    {"report", "passes"},
    {"jobs", "project"},
    {"running"},
    {"api"},
    {"__init__"},
    {"lsp"},
    {"cli"},
    {"__main__"},
]
RANK = {name: rank for rank, group in enumerate(LAYERS) for name in group}


def imported_names(path):
    """Those within functions and for type checking too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path}: imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imported_layers(path):
    for package, _, rest in (name.partition(".") for name in imported_names(path)):
        if package == "wavesmith":
            layer = rest.partition(".")[0]
            yield layer if layer in RANK else "__init__"


def import_circle(package):
    """The modules of one circle, or None."""
    modules = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in package.rglob("*.py")
    }
    imports = {
        module: {name if name in modules else name.rpartition(".")[0] for name in imported_names(path)}
        for module, path in modules.items()
    }
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return set(error.args[1])
    return None


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def test_every_module_has_a_layer():
    assert {layer_of(path) for path in PACKAGE.rglob("*.py")} == set(RANK)


def test_imports_point_to_earlier_layers():
    wrong = [
        f"{path.relative_to(PACKAGE)} imports {imported}"
        for path in PACKAGE.rglob("*.py")
        for imported in imported_layers(path)
        if imported != layer_of(path) and RANK[imported] >= RANK[layer_of(path)]
    ]
    assert wrong == []


def test_no_modules_import_each_other_in_a_circle():
    assert import_circle(PACKAGE) is None


def test_a_circle_through_a_function_is_seen(tmp_path):
    (package := tmp_path / "kit").mkdir()
    (package / "__init__.py").write_text("from kit import first")
    (package / "first.py").write_text("from kit.second import name")
    (package / "second.py").write_text("name = 1")
    assert import_circle(package) is None
    (package / "second.py").write_text("def name():\n    import kit.first")
    assert import_circle(package) == {"kit.first", "kit.second"}


def modules_loaded_by(code):
    script = f"import sys; before = set(sys.modules); {code}; print(*set(sys.modules) - before, file=sys.stderr)"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True, cwd=ROOT)
    return set(result.stderr.split())


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import wavesmith", {"wavesmith.api", "wavesmith.isa"}),
        ("import wavesmith; wavesmith.disassemble(bytes(4), 'gfx942')", {"wavesmith.source", "wavesmith.rules"}),
        ("import wavesmith; wavesmith.assemble('s_nop 0', 'gfx942')", {"wavesmith.rules"}),
        (
            "from wavesmith.cli import main; main(['check', 'examples/tile.s'])",
            {"dataclasses", "elftools", "inspect", "logging", "numpy", "rich", "shutil", "zstandard"},
        ),
    ],
)
def test_heavy_modules_load_on_first_use(code, unwanted):
    loaded = modules_loaded_by(code)
    assert "wavesmith" in loaded
    # Python 3.14's argparse loads some of them for its colours.
    assert loaded & unwanted <= modules_loaded_by("import argparse; argparse.HelpFormatter('', width=80)")


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [("check", {"codec.parser", "objfile.bundles", "source", "listing"}), ("disasm", {"codec.parser", "rules"})],
)
def test_a_code_object_is_read_without_the_assembler(command, unwanted, tmp_path):
    (source := tmp_path / "k.s").write_text("k:\ns_set_gpr_idx_on s0, gpr_idx(SRC0)\ns_set_gpr_idx_off\ns_endpgm\n")
    binary = str(tmp_path / "k.co")
    assert main(["asm", "--target", "gfx942", str(source), "-o", binary]) == 0
    loaded = modules_loaded_by(f"from wavesmith.cli import main; main([{command!r}, {binary!r}])")
    assert "wavesmith.codec.decoder" in loaded
    assert loaded & {f"wavesmith.{name}" for name in unwanted} == set()
