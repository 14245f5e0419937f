"""The sweep against the study's known means."""

import json

import numpy as np
import pytest

import splitvote as sv
from splitvote.planning.sweep import _draw_study, _verdict

MEANS = {
    (0.1, 0.05): (0.0007, -0.0003),
    (0.1, 0.1): (0.0025, -0.0011),
    (0.1, 0.2): (0.0098, -0.0043),
    (0.1, 0.3): (0.0204, -0.0091),
    (0.4, 0.05): (0.0023, -0.0003),
    (0.4, 0.1): (0.0092, -0.0014),
    (0.4, 0.2): (0.0350, -0.0056),
    (0.4, 0.3): (0.0722, -0.0123),
}


def test_differences_have_the_known_means():
    cells = sv.sweep(bias=[0.05, 0.1, 0.2, 0.3], ambiguous=[0.1, 0.4], draws=20).cells
    for cell in cells:
        for name, mean in zip(("hard", "soft"), MEANS[cell.ambiguous, cell.bias], strict=True):
            error = (cell[f"{name}_high"] - cell[name]) / 1.96 / np.sqrt(20)
            assert cell[name] == pytest.approx(mean, abs=3.5 * error + 5e-5)
    lucky, sure = cells.where(ambiguous=0.4)[1:3]
    assert 0 < lucky.reverses < lucky.opposite_signs
    assert sure.reverses == 1


def test_without_bias_nothing_differs_and_the_drift_is_known():
    result = sv.sweep(bias=0, draws=5)
    assert {(c.hard, c.soft, c.outcome) for c in result.cells} == {(0, 0, "undecided")}
    known = np.array([9.1, 11.5, 16.2, 25.7, 44.6])
    for tnorm, sign in (("godel", 1), ("lukasiewicz", -1), ("product", 0)):
        rows = result.tnorm_drift.where(model="model_b", tnorm=tnorm, **{"class": 1})
        assert rows.column("percent") == pytest.approx(sign * known, abs=0.6)


def test_a_draws_intervals_are_those_of_evaluate():
    study = _draw_study(0.2, 0.4, 5000, 50, [0, 0])
    models = {name: run.probabilities for name, (run,) in study.models.items()}
    scored = sv.evaluate(study.votes, models, labels=study.labels.indices, measures="accuracy")
    found = _verdict(study, 0.95)
    assert found["outcome"] == scored.verdicts[0].outcome
    for row in scored.differences.where(output="decisions"):
        assert found[row.reference] == pytest.approx(row.value)
        half = found[f"{row.reference}_high"] - row.value
        assert half == pytest.approx(row.high - row.value, rel=0.07)


def test_the_command(run, tmp_path):
    grid = "sweep", "--bias", "0,0.3", "--ambiguous", "0.4", "--items", 3000
    assert "reverses in 1 of 2 cells" in run(*grid, "--plot", tmp_path / "s.svg").stdout
    assert "40% ambiguous" in (tmp_path / "s.svg").read_text()
    found = json.loads(run(*grid, "--draws", 3, "--json", "-o", tmp_path / "s.csv").stdout)
    assert [cell["reverses"] for cell in found["cells"]] == [0, 1]
    assert len((tmp_path / "s.csv").read_text().splitlines()) == 3
    for flag, value in (("--bias", "2"), ("--ambiguous", "1.5"), ("--draws", "0")):
        assert f"{flag} is {value}" in run("sweep", flag, value, status=2).stderr
