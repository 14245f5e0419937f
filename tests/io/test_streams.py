"""What the command does with awkward terminals, pipes and output paths."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

VOTES = "item,annotator,label\n1,a,猫\n1,b,猫\n2,a,\x1b[31mred\n2,b,\x1b[31mred\n"


def process(*arguments, stdout=subprocess.PIPE, **environment):
    command = [sys.executable, "-m", "splitvote", *map(str, arguments)]
    env = os.environ | environment
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=env, check=False)


def test_a_narrow_encoding_gets_escapes(save):
    done = process("agreement", save(VOTES), "--by", "class", PYTHONIOENCODING="cp1252")
    assert done.returncode == 0
    assert rb"\u732b" in done.stdout


def test_piped_csv_equals_the_file(run, save, tmp_path):
    arguments = ["aggregate", save(VOTES), "-s", "majority", "-o"]
    run(*arguments, tmp_path / "out.csv")
    piped = process(*arguments, "-", PYTHONIOENCODING="cp1252").stdout
    assert piped == (tmp_path / "out.csv").read_bytes()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_is_no_traceback(save):
    with Path("/dev/full").open("wb") as full:
        done = process("agreement", save(VOTES), stdout=full)
    assert done.returncode == 2
    assert b"No space" in done.stderr
    assert b"Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("output", "cause"),
    [("x" * 300 + ".csv", "too long"), ("votes.csv/out.csv", "is a file"), ("-", "cannot go")],
)
def test_unwritable_outputs(output, cause, run, save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cause in run("agreement", save(VOTES), "-o", output, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["votes.csv"]


@pytest.mark.parametrize("command", ["agreement", "judge"])
def test_an_extension_is_checked_before_reading(command, run):
    assert "out.foo" in run(command, "absent.csv", "-o", "out.foo", status=2).stderr


def test_a_misspelt_command_gets_the_nearest(run):
    assert "'aggregate'" in run("agregate", status=2).stderr
