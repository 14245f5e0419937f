import json

import numpy as np
import polars as pl
import pytest

import splitvote as sv
from splitvote.reporting.charts import agreement as charts


@pytest.fixture
def path(tmp_path, ratings):
    sv.Votes.from_matrix(ratings()).to_polars().write_csv(tmp_path / "votes.csv")
    return tmp_path / "votes.csv"


def test_json_is_the_librarys_result(run, path):
    options = ["--level", "ordinal", "--weights", "linear", "--by", "class", "--seed", 3]
    printed = json.loads(run("agreement", path, *options, "--json").stdout)
    result = sv.measure_agreement(path, level="ordinal", weights="linear", by="class", seed=3)
    assert printed == result.to_dict()
    assert list(printed["agreement"][0])[:5] == ["coefficient", "level", "value", "low", "high"]
    assert "by_pair" not in printed


def test_the_text_opens_with_alpha_and_fits_a_terminal(run, path):
    text = run("agreement", path, "--by", "class", "--by", "item", "--by", "pair").stdout
    assert text.startswith("Krippendorff's alpha is 0.")
    assert max(map(len, text.splitlines())) <= 100


def test_the_table_and_chart_follow_by(run, path, tmp_path):
    table, chart = tmp_path / "pairs.csv", tmp_path / "pairs.svg"
    run("agreement", path, "--by", "pair", "-o", table, "--plot", chart)
    assert pl.read_csv(table).shape == (10, 7)
    assert "grey: none" in chart.read_text()
    assert (
        "one table"
        in run("agreement", path, "--by", "pair", "--by", "item", "-o", table, status=2).stderr
    )


def test_the_votes_are_never_overwritten(run, path):
    before = path.read_bytes()
    run("agreement", path, "-o", path, status=2)
    assert path.read_bytes() == before


def test_charts_stay_small_with_many_classes_and_annotators(ratings):
    matrix = ratings(n_items=300, n_annotators=60, n_classes=1000, missing=0.8)
    result = sv.measure_agreement(sv.Votes.from_matrix(matrix), by=["class", "pair"], resamples=20)
    assert len(charts.plot_agreement_by_class(result).get_yticks()) == 20
    bars = charts.plot_agreement_by_pair(result).patches
    solid = np.asarray(result.by_pair.column("items")) >= 10
    assert sum(bar.get_height() for bar in bars) == solid.sum()


def test_charts_show_what_is_undefined():
    result = sv.measure_agreement(sv.Votes.from_matrix([[1, 1], [1, 1]]), by="pair")
    assert [text.get_text() for text in charts.plot_agreement(result).texts][:2] == [
        "1.00",
        "undefined",
    ]
    assert "No pair" in charts.plot_agreement_by_pair(result).texts[0].get_text()
    with pytest.raises(sv.InputError, match="by='class'"):
        charts.plot_agreement_by_class(result)
