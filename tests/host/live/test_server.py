import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from solekit.errors import SolekitError
from solekit.live.view import view_board, view_recording
from tests.host.live.watching import latest, until
from tests.host.runs.made_logs import steps_at


def ask(view, path, command=None, **headers):
    """The status and the text with which this view's own server answers."""
    body = command if isinstance(command, str | None) else json.dumps(command)
    with closing(HTTPConnection(urlsplit(view.url).netloc, timeout=30)) as connection:
        headers = {"Content-Type": "application/json", **headers}
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_only_the_pages_own_files_are_served(view):
    assert "solekit live" in ask(view, "/")[1]
    assert "--left" in ask(view, "/shared.css", Host="localhost:9000")[1]  # as through a tunnel
    assert ask(view, "/../server.py")[0] == 404


def test_a_late_page_gets_the_setup_and_then_the_steps_so_far(board, view):
    board.send_steps(steps_at([float("nan"), 5]))
    until(lambda: latest(view, "step").get("fsa_deg"))
    with closing(HTTPConnection(urlsplit(view.url).netloc, timeout=30)) as connection:
        connection.request("GET", "/events")
        lines, events = iter(connection.getresponse()), []
        while [kind for kind, _ in events].count("step") < 2:
            if (line := next(lines)).startswith(b"event: "):
                events.append((line[7:].decode().strip(), json.loads(next(lines)[6:])))
    kinds = [kind for kind, _ in events]
    assert kinds.index("setup") < kinds.index("step")
    assert [content["fsa_deg"] for kind, content in events if kind == "step"] == [None, 5]


def test_other_origins_and_hosts_are_refused(view):
    port = urlsplit(view.url).port
    strangers = [
        {"Origin": "http://other.invalid"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Host": f"other.invalid:{port}", "Origin": f"http://other.invalid:{port}"},
        {"Host": f"localhost.other.invalid:{port}"},
    ]
    for headers in strangers:
        assert ask(view, "/record", {"on": True}, **headers)[0] == 403
        assert ask(view, "/events", **headers)[0] == 403
    assert ask(view, "/record", {"on": True}, **{"Content-Type": "text/plain"})[0] == 400
    assert not view.monitor.recorded
    assert ask(view, "/record", {"on": True}, Origin=view.url.rstrip("/")) == (200, "")
    assert view.monitor.recorded


def test_for_a_phone_every_request_needs_the_secret(board, monkeypatch, tmp_path):
    monkeypatch.setattr("solekit.live.server.own_addresses", lambda: ["127.0.0.1"])
    with view_board(board.port, folder=tmp_path / "steps", phone=True) as view:
        root = urlsplit(view.phone_urls[0]).path
        for start in ("/", root[:-2] + "/", root[:-1]):
            answers = [ask(view, start + path) for path in ("", "events", "main.js", "report")]
            answers.append(ask(view, start + "record", {"on": True}))
            assert {status for status, _ in answers} == {403}
            assert root not in answers[0][1]
        assert ask(view, root + "record", {"on": True}, Origin="http://other.invalid")[0] == 403
        assert not view.monitor.recorded
        assert ask(view, root + "record", {"on": True}, Host="laptop.invalid")[0] == 200
        assert "solekit live" in ask(view, root)[1]


def test_names_must_be_given_and_a_report_needs_steps(view):
    assert ask(view, "/names", {"runner": " ", "phase": "one"})[0] == 400
    assert ask(view, "/report") == (404, "Nothing has been recorded yet.")


def test_the_page_cannot_choose_the_file(view, tmp_path):
    ask(view, "/record", {"on": True, "file": str(tmp_path / "mine.csv")})
    assert [path.parent.name for path in tmp_path.rglob("*.csv")] == ["steps"]


def test_a_bad_band_is_refused_and_a_good_one_reaches_the_board(board, view):
    bad = [
        {"low_deg": 5, "high_deg": 1},
        {"low_deg": float("nan"), "high_deg": 1},
        {"low_deg": 0, "high_deg": 10**400},
        {"low_deg": "0", "high_deg": 1},
        [],
        "{",
        "[" * 1020,
    ]
    for command in bad:
        status, reason = ask(view, "/band", command)
        assert status == 400
        assert reason
    assert ask(view, "/band", {"low_deg": -2.5, "high_deg": 4}) == (200, "")
    assert until(lambda: board.status["bands_deg"][0]) == (-2.5, 4)


def test_a_folder_or_a_port_that_cannot_be_used_is_named(view, recording, tmp_path):
    (tmp_path / "steps").write_text("a file")
    assert "No file can be made" in ask(view, "/record", {"on": True})[1]
    taken = view_recording(recording, http_port=urlsplit(view.url).port)
    with pytest.raises(SolekitError, match="--http-port"), taken:
        pass
