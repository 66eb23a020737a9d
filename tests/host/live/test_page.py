"""The pages in Chromium, as a user meets them."""

import shutil

import pandas as pd
import pytest

from solekit.live.view import view_board
from solekit.runs.report import report_runs
from tests.host.live.watching import PATIENCE_S, until
from tests.host.runs.made_logs import steps_at, write_log

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=1000 * PATIENCE_S)
pytestmark = pytest.mark.full

LEFT, RIGHT = (f".angle[data-side={side}]" for side in ("left", "right"))
SPILLS = """() => [...document.querySelectorAll('html, .latest p, .headlines *')]
  .filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => part.outerHTML)"""
BLUENESS = """(canvas) => {
  const at = (share) => canvas.getContext('2d').getImageData(
    canvas.width / 2 + (canvas.parentNode.dataset.side == 'left' ? -15 : 15),
    canvas.height * share, 1, 1).data;
  return [at(0.78), at(0.3)].map(([red, , blue]) => blue - red);
}"""


@pytest.fixture(scope="module")
def browser(unavailable):
    if not (chromium := shutil.which("chromium")):
        unavailable("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors


def test_a_run_is_shown_at_every_width_with_nothing_from_elsewhere(board, page):
    board.description["runner"] = "<b>R01</b>"
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    with view_board(board.port) as view:
        page.goto(view.url)
        expect(page.locator("h1")).to_have_text("<b>R01</b> · feedback")
        expect(page.locator("#tags")).to_have_text("Simulated data · Unvalidated")
        expect(page.locator("figure[data-side=left]")).to_have_text("peak 800 N")
        heel, fore = page.locator("figure[data-side=left] canvas").evaluate(BLUENESS)
        unloaded = page.locator("figure[data-side=right] canvas").evaluate(BLUENESS)
        assert min(heel, fore) > 5 * max(unloaded) > 0

        page.clock.install()
        page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))  # or the steps would go stale
        board.send_steps(steps_at([22, -13] * 5, band=(-15, 5)))
        expect(page.locator(LEFT)).to_contain_text("Left rearfoot +22° Too high")
        expect(page.locator(RIGHT)).to_contain_text("Right forefoot \N{MINUS SIGN}13° In the band")
        expect(page.locator(".headlines strong")).to_have_text(["150", "200", "+20%"])
        for width, height in [(1280, 720), (1920, 1080), (768, 1024), (360, 740)]:
            page.set_viewport_size({"width": width, "height": height})
            assert page.evaluate(SPILLS) == []
        page.clock.fast_forward(5000)
        expect(page.locator(LEFT)).to_contain_text("No steps")
    assert all(url.startswith(view.url) for url in asked)
    expect(page.locator("#problems")).to_have_text("solekit live has ended.")


def test_the_user_sets_the_band_and_records_through_an_unplugging(board, view, page):
    def set_band(low, high):
        page.get_by_label("Lowest angle").fill(low)
        page.get_by_label("Highest angle").fill(high)
        page.get_by_role("button", name="Set").click()

    page.goto(view.url)
    set_band("9", "2")
    expect(page.locator("#problems")).to_contain_text("low end first")
    set_band("2", "9.5")
    assert until(lambda: board.status["bands_deg"][1]) == (2, 9.5)

    page.get_by_role("button", name="Record").click()
    expect(page.locator("#file")).to_contain_text("0 steps so far")
    board.send_steps(steps_at([5] * 3))
    expect(page.locator("#file")).to_contain_text("3 steps so far")
    board.unplug()
    expect(page.locator("#problems")).to_contain_text("Check its cable")
    board.plug_in()
    expect(page.locator("#link")).to_have_text("Live")
    expect(page.locator("#problems")).to_be_hidden()
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#file")).to_contain_text("3 steps saved")
    assert len(pd.read_csv(view.monitor.recorded[0])) == 3


def test_a_report_fits_a_phone_and_its_charts_load(page, tmp_path):
    for phase in ("before", "after"):
        write_log(tmp_path, steps_at([3, 9] * 9, band=(0, 5)), phase=phase)
    page.set_viewport_size({"width": 360, "height": 740})
    page.set_content(report_runs([tmp_path]).html())
    assert page.evaluate(SPILLS) == []
    assert (
        page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 6
    )
