import pytest

from solekit.runs import charts


@pytest.fixture
def no_drawing(monkeypatch):
    """Drawing is most of a report's time."""
    monkeypatch.setattr(charts, "chart", lambda *_, **__: "a chart")
