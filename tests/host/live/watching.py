"""Waiting for what a live view should come to show."""

import time

PATIENCE_S = 30


def news(view, kind):
    return [each.content for each in view.monitor.feed.since(0, timeout_s=0) if each.kind == kind]


def latest(view, kind):
    return (news(view, kind) or [{}])[-1]


def until(holds):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := holds()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.01)
    return result
