import inspect

import pytest
from helpers import cli, python

import vidalign
from vidalign.cli.main import main
from vidalign.cli.verbs import VERBS


@pytest.mark.parametrize("verb", VERBS)
def test_each_flag_is_a_python_argument_and_is_in_the_help(verb, capsys):
    main([verb, "--help"])
    shown = capsys.readouterr().out
    assert all(f"--{name} " in shown for name in VERBS[verb].flags())
    signature = inspect.signature(getattr(vidalign, verb))
    signature.bind(**dict.fromkeys(VERBS[verb].flags()))
    assert {*signature.parameters} - {"options", "strategy"} <= {*VERBS[verb].flags()}


def test_mistakes_get_one_line(records, tmp_path):
    assert "unknown verb" in cli("trian")
    assert cli("train", records=records) == "vidalign train: expected a value for --output"
    assert "Did you mean: epochs" in cli("train", epoch=3)
    assert "has no records.json" in cli("train", records=tmp_path, output=tmp_path)
    assert "expected one of" in cli("train", records=records, output=tmp_path, encoder="gru")
    assert "has no run.json" in cli("predict", model=tmp_path, input=tmp_path)


def test_score_and_help_need_no_tensorflow(data):
    flags = [f"--truth={data['labels']}", f"--predictions={data['labels']}"]
    calls = f"main(['--help']); main(['train', '--help']); main(['score', *{flags}])"
    code = f"import sys; from vidalign.cli.main import main; {calls}; print(*sys.modules)"
    output = python(code).stdout
    assert "100.00" in output
    assert "tensorflow" not in output.split()
