"""The report in a real browser."""

import shutil

import numpy as np
import pandas as pd
import pytest

from plsframe import PLS, PLSDA

HOSTILE = [
    "<script>alert(1)</script>",
    "$x$ & $\\y",
    "_hidden",
    "温度",
    "</svg><img src=x>",
    '"-->',
]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a model's report, which must ask for nothing and raise no complaint."""
    page, path, events = browser.new_page(), tmp_path / "report.html", []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: events.append(what))
    page.on("request", lambda sent: sent.url.startswith("data:") or events.append(sent.url))

    def open_report(model):
        model.report(path)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert events == [path.as_uri()]


def each(page, selector, expression):
    return page.eval_on_selector_all(selector, f"all => all.map(e => {expression})")


def clipped_labels(page):
    return page.evaluate(
        """[...document.querySelectorAll('svg text')].filter(text => {
            const a = text.getBoundingClientRect(), b = text.closest('svg').getBoundingClientRect()
            return a.left < b.left - 2 || a.right > b.right + 2
                || a.top < b.top - 2 || a.bottom > b.bottom + 2
        }).map(text => text.textContent)"""
    )


def test_the_page_fits_a_desk_a_phone_and_paper(opened, meat):
    page = opened(PLS(scale="auto").fit(*meat))
    assert page.locator(".verdict").bounding_box()["y"] < 200
    assert clipped_labels(page) == []
    for width in (1200, 380):
        page.set_viewport_size({"width": width, "height": 800})
        sizes = np.array(each(page, "figure svg", "[e.clientWidth, e.clientHeight]"))
        assert len(sizes) > 12 and (sizes > [300, 70]).all()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.pdf().startswith(b"%PDF")


def test_every_mark_and_image_resolves(opened, random):
    X = random.normal(size=(3000, 4))
    page = opened(PLS().fit(X, X[:, 0] + X[:, 1] + random.normal(size=3000)))
    ids = each(page, "[id]", "e.id")
    assert len(ids) == len(set(ids))
    assert set(each(page, "use", "e.href.baseVal.slice(1)")) <= set(ids)
    load = "Object.assign(new Image(), {src: e.href.baseVal}).decode().then(() => true)"
    assert page.eval_on_selector_all("image", f"all => Promise.all(all.map(e => {load}))")


@pytest.mark.parametrize("classes", [False, True])
def test_names_stay_text(opened, random, classes):
    X = pd.DataFrame(random.normal(size=(90, 6)), columns=HOSTILE)
    X.iloc[5] *= 20
    names = ["<b>bold</b>", "_under", "$a$"]
    if classes:
        labels = pd.Series(np.array(names)[X.iloc[:, :3].to_numpy().argmax(axis=1)], name="</h1>")
        model = PLSDA(3, cv=5).fit(X, labels)
    else:
        model = PLS(3, cv=5).fit(X, X.iloc[:, :3].set_axis(names, axis=1))
    model.suspects_[0].name = "<i>$7$</i>"
    page = opened(model)
    assert page.locator("script, img, b, i").count() == 0
    drawn = {text.strip("\N{ZERO WIDTH SPACE}") for text in each(page, "svg text", "e.textContent")}
    assert {*HOSTILE, *names, "<i>$7$</i>"} <= drawn
    assert ("</h1>" if classes else names[0]) in page.inner_text("h1")
    assert "<i>$7$</i>" in page.inner_text(".verdict")
    assert clipped_labels(page) == []
