import base64
from contextvars import copy_context
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solekit.pages import Headline, Section, Table, render_page
from solekit.pages.charts import chart
from solekit.pages.labels import short_labels
from solekit.pages.provenance import made_by, typed_arguments

AWKWARD = '<script>alert("$\\frac$")</script> & {{ 7 * 7 }}'


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_text_stays_text_everywhere():
    table = Table([AWKWARD], [[f"{AWKWARD}\n{AWKWARD}"]], AWKWARD)
    picture = chart(lambda axes: axes.set_title(AWKWARD), AWKWARD)
    page = Parsed(
        render_page(
            AWKWARD,
            [Section(AWKWARD, [AWKWARD, table, picture])],
            subtitle=AWKWARD,
            headlines=[Headline(AWKWARD, AWKWARD)],
            caveats=[AWKWARD],
        )
    )
    assert "script" not in dict(page.elements)
    assert page.texts.count(AWKWARD) == 13
    assert dict(page.elements)["img"]["alt"] == AWKWARD


@pytest.mark.parametrize(("origin", "notes"), [("recorded", 0), ("virtual", 1), ("simulated", 1)])
def test_data_that_nobody_recorded_say_so(origin, notes):
    page = Parsed(render_page("Run", [], origin=origin))
    assert sum(attributes.get("class") == "caveat" for _, attributes in page.elements) == notes


@given(
    st.lists(st.text("ab 田\n", min_size=1, max_size=30).map(("x" * 20 + "{}" + "y" * 20).format))
)
def test_long_names_keep_short_labels_of_their_own(names):
    labels = short_labels(names).values()
    assert len(set(labels)) == len(set(names))
    assert all(len(label) <= 29 and label.isprintable() for label in labels)


def test_a_label_shows_where_its_name_differs_in_letters_of_any_script():
    names = [f"Retraining study participant {who} on the treadmill" for who in ("田中", "山田")]
    labels = list(short_labels(names).values())
    picture = chart(lambda axes: axes.set_yticks([0, 1], labels), "")
    text = "".join(ElementTree.fromstring(picture.svg).itertext())
    assert "田中" in text
    assert "山田" in text


def test_a_page_names_the_command_that_makes_it_again():
    typed = ["report", "my plan.csv", "-o", "x.html", "--band", "0", "8", "--jobs=2", "--force"]
    context = copy_context()
    context.run(typed_arguments.set, typed)
    assert context.run(made_by, "report").startswith("solekit report 'my plan.csv' --band 0 8\n")
    assert made_by("report").startswith("solekit.report(), in Python")


def test_only_the_chosen_cell_is_bold():
    table = Table(["a", "b"], [["1", "2"], ["3", "4"]], bold={(1, 0)})
    page = Parsed(render_page("Run", [Section("Table", [table])]))
    bold = ["bold" in attributes["class"] for tag, attributes in page.elements if tag == "td"]
    assert bold == [False, False, True, False]


def test_a_chart_is_repeatable_svg_and_leaves_the_users_style_alone():
    with matplotlib.rc_context({"font.size": 30}):
        first = chart(lambda axes: axes.plot([1, 3, 2]), "")
        assert matplotlib.rcParams["font.size"] == 30
    assert first == chart(lambda axes: axes.plot([1, 3, 2]), "")
    svg = ElementTree.fromstring(base64.b64decode(first.data_url.partition(",")[2]))
    assert svg.tag.endswith("svg")
