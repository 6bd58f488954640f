import ast
import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "vidalign"
ORDER = """
    loading errors drawing limits segments config metrics formats decoding speech
    ops layers pretrained data models training trained untrained jobs cli
""".split()  # noqa: SIM905
FIRST_WITH_TENSORFLOW = ORDER.index("ops")


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("part", ORDER)
def test_imports_run_one_way(part):
    rank = ORDER.index(part)
    paths = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    names = {name for path in paths for name in imported(path)}
    assert paths
    assert {n.split(".")[1] for n in names if n.startswith("vidalign.")} <= {*ORDER[: rank + 1]}
    banned = ["tools", "experiments", "torch", "pickle"] + ["absl"] * (part != "cli")
    banned += ["tensorflow", "keras"] * (rank < FIRST_WITH_TENSORFLOW)
    assert not {name.split(".")[0] for name in names} & {*banned}


def test_every_part_has_its_place_here_and_in_the_docs():
    parts = {path.stem for path in PACKAGE.iterdir() if not path.name.startswith(("_", "py."))}
    assert parts == {*ORDER}
    page = (PACKAGE.parent / "docs" / "architecture.md").read_text()
    assert re.findall(r"^\| `(\w+)(?:\.py|/)`", page, re.M) == ORDER
