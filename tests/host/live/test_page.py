"""The pages in Chromium, as a user meets them."""

import shutil
from contextlib import closing
from unittest.mock import patch

import pandas as pd
import pytest

from solekit import Band, SolekitError, align_lab, run_study, simulate_lab, train
from solekit.live.network import own_addresses
from solekit.live.view import view_board
from solekit.pages.wording import MINUS
from solekit.runs.report import report_runs
from solekit.strike.report import training_report
from tests.host.live.watching import PATIENCE_S, latest, until
from tests.host.runs.made_logs import step_row, steps_at
from tests.host.runs.made_plans import write_study
from tests.host.strike.made_up import feature_table
from tests.host.study import miniature

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=1000 * PATIENCE_S)
pytestmark = pytest.mark.full

LEFT, RIGHT = (f".angle[data-side={side}]" for side in ("left", "right"))
SPILLS = """() => [...document.querySelectorAll('html, .latest p, .headlines *')]
  .filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => part.outerHTML)"""
CUT_OFF = """() => [...document.querySelectorAll('html, .scroll, td, th')]
  .filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => part.textContent)"""
UPRIGHT = {"width": 390, "height": 844}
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

        freeze_clock(page)
        board.send_steps(steps_at([22, -13] * 5, band=(-15, 5)))
        expect(page.locator(LEFT)).to_contain_text("Left rearfoot +22° Too high Land flatter")
        expect(page.locator(RIGHT)).to_contain_text("Right forefoot \N{MINUS SIGN}13° In the band")
        expect(page.locator(".headlines strong")).to_have_text(["50%", "150", "200", "+20%"])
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
        page.get_by_label("measured from").select_option("absolute")
        page.get_by_role("button", name="Set").click()

    page.goto(view.url)
    expect(page.get_by_label("Lowest angle")).to_have_value("-3")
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


def freeze_clock(page):
    """Or the steps would go stale."""
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))


def test_a_step_is_shown_only_as_far_as_it_was_judged(board, view, page):
    page.goto(view.url)
    expect(page.locator("#link")).to_have_text("Live")
    freeze_clock(page)
    board.send_steps([step_row(0, -0.3, band=(0, 5)), step_row(1, 31, band=(0, 5), novelty=3)])
    expect(page.locator(LEFT)).to_contain_text(f"{MINUS}0.3° Too low Lower your heel")
    expect(page.locator(f"{RIGHT} .latest")).to_have_text(
        "Right \N{EN DASH} Not judged Unlike the model's steps"
    )
    board.status["cueing"] = False
    until(lambda: not latest(view, "target")["feedback"])
    board.send_steps([step_row(2, 12, band=(0, 5))])
    expect(page.locator(f"{LEFT} .latest")).to_have_text("Left rearfoot +12° Feedback is off")
    expect(page.locator("#share")).to_have_text("\N{EN DASH}")


def test_the_boxes_show_the_band_in_force(board, view, page):
    low, kind = page.get_by_label("Lowest angle"), page.get_by_label("measured from")
    page.goto(view.url)
    expect(kind).to_have_value("relative")
    low.fill("-2,5")
    low.press("Enter")
    expect(page.locator(f"{LEFT} .band")).to_have_text("Band +7.5° to +13.0°")
    expect(page.locator(f"{RIGHT} .band")).to_have_text("Band +11.5° to +17.0°")
    expect(low).to_have_value("-2.5")

    view.set_band(Band(1, 6, relative=False))  # while the box has the focus
    expect(low).to_have_value("1")
    expect(kind).to_have_value("absolute")
    low.fill("2,5,")
    low.press("Enter")
    expect(page.locator("#problems")).to_contain_text("is no angle")
    low.blur()
    expect(low).to_have_value("1")


def test_a_named_recording_leads_to_its_report_and_is_saved_at_the_end(board, page, tmp_path):
    with view_board(board.port, folder=tmp_path / "steps") as view:
        page.goto(view.url)
        expect(page.get_by_label("Phase")).to_have_value("feedback")
        page.get_by_label("Runner").fill("田中")
        page.get_by_role("button", name="Record").click()
        expect(page.locator("h1")).to_have_text("田中 · feedback")
        expect(page.locator("#file")).to_contain_text("0 steps so far")
        board.send_steps(steps_at([3, 3, 3, 9], band=(0, 5)))
        expect(page.locator(".headlines li").first).to_have_text("75% of 4 in the band")
        page.get_by_role("button", name="Stop").click()
        with page.expect_popup() as report:
            page.get_by_role("link", name="Open the report").click()
        expect(report.value.locator(".conclusion")).to_contain_text("田中 landed at 4.5°")
        expect(report.value.locator(".conclusion")).to_have_css("font-weight", "600")
        view.monitor.record(True)
    expect(page.locator("#problems")).to_contain_text(f"saved in {view.monitor.recorded[1]}")


def test_a_phone_needs_no_more_than_the_address_and_may_be_turned(board, browser, unavailable):
    try:
        own_addresses()
    except SolekitError:
        unavailable("this computer is on no network")
    phone = browser.new_page(viewport=UPRIGHT, is_mobile=True, device_scale_factor=3)
    with view_board(board.port, phone=True) as view, closing(phone):
        phone.goto(view.url)
        expect(phone.locator("#link")).to_have_text("Live")
        phone.get_by_role("button", name="Phone").click()
        expect(phone.locator("#code")).to_have_text(view.phone_urls[0])
        assert phone.locator("#code img").evaluate("(image) => image.naturalWidth") > 100
        sizes = []
        for viewport in (UPRIGHT, {"width": 844, "height": 390}, UPRIGHT):
            phone.set_viewport_size(viewport)
            phone.evaluate(
                "new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn, 100)))"
            )
            sizes.append([phone.evaluate("innerWidth"), phone.locator("main").bounding_box()])
        assert sizes[2] == sizes[0] != sizes[1]
        assert sizes[0][0] == UPRIGHT["width"]


def study_report(folder):
    names = [f"Gait_retraining_2026_participant_{n}_of_the_second_cohort" for n in range(6)]
    return report_runs(write_study(folder, names)).html()


def training_page(_):
    return training_report(train(feature_table(runners=2), model="linear"))


def alignment_page(folder):
    simulate_lab(folder / "lab", participants=1, duration_s=2)
    align_lab(folder / "lab", folder / "out", methods="rigid")
    return (folder / "out" / "report.html").read_text("utf-8")


def augmentation_page(folder):
    with patch("solekit.study.run.local_workers", miniature.in_this_process):
        run_study(miniature.runners(), folder, miniature.SMALL)
    return (folder / "report.html").read_text("utf-8")


@pytest.mark.parametrize("make", [study_report, training_page, alignment_page, augmentation_page])
def test_a_report_answers_first_on_a_phone_and_prints_whole(make, page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 640})
    page.set_content(make(tmp_path))
    assert page.evaluate(SPILLS) == []
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    expect(page.locator(".conclusion")).to_be_in_viewport(ratio=1)
    expect(page.locator("dt")).to_contain_text(["Data", "Model", "Command"])
    page.emulate_media(media="print")
    for paper_mm in (210, 215.9):  # A4 and Letter, less the page's margins
        page.set_viewport_size({"width": int((paper_mm - 30) * 96 / 25.4), "height": 1000})
        assert page.evaluate(CUT_OFF) == []
