"""Estimators that are no model files, on a virtual board or on `--port`."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import Ridge

EXAMPLE = Path(__file__).parents[1] / "examples" / "strike-classifier" / "strike_type.py"
X = np.random.default_rng(0).normal(size=(250, 3))


def test_a_classifier_of_a_frame_with_gaps(assert_board_matches):
    frame = pd.DataFrame(X, columns=list("abc")).mask(X[::-1] > 1)
    labels = np.array(["walk", "run", "stand"])[X.argmax(axis=1)]
    classifier = HistGradientBoostingClassifier(max_iter=5).fit(frame, labels)
    parity = assert_board_matches(classifier, frame, backend="python")
    assert np.mean(parity.classes == classifier.predict(frame)) > 0.98


@pytest.mark.parametrize(("objective", "count"), [("binary:logistic", 0), ("multi:softmax", 3)])
def test_a_bare_booster(objective, count, assert_board_matches):
    settings = {"objective": objective, "num_class": count, "nthread": 1}
    booster = xgboost.train(settings, xgboost.DMatrix(X, X.argmax(axis=1) % (count or 2)), 3)
    assert assert_board_matches(booster, X).outputs.shape == (250, count or 2)


def test_a_row_with_no_answer_fails_and_the_board_keeps_its_files(
    assert_board_matches, session_board
):
    def files():
        with session_board.connect() as board:
            return board.repl.evaluate("os.listdir('/')")

    before, rows = files(), np.vstack([X[:4], [1e9, 0, 0]])
    with pytest.raises(
        AssertionError, match=r"1 of 5 rows differ. For row 4 the board gives \[nan"
    ):
        assert_board_matches(Ridge().fit(X, X[:, 0]), X, rows=rows, backend="python")
    assert files() == before


def test_the_example_of_strike_types(board_port, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as ending:
        runpy.run_path(str(EXAMPLE))["main"](board_port)
    *_, agreement, accuracy = capsys.readouterr().out.splitlines()
    assert not ending.value.code
    assert "rows agree" in agreement
    assert int(accuracy.partition("%")[0].split()[-1]) > 80
    assert "strike_classify" in Path("generated/strike.h").read_text()
