"""Opening a run's page, and what every such page must pass."""

from pathlib import Path

from axe_playwright_python.sync_playwright import Axe


def visit(page, folder="out"):
    page.goto(Path(folder, "report.html").absolute().as_uri())
    page.wait_for_selector("body[data-drawn]")


def assert_sound(page):
    """At desk width in the light, and at a phone's in the dark."""
    for width, scheme in ((1200, "light"), (375, "dark")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
        found = Axe().run(page).response["violations"]
        assert [
            (one["id"], one["nodes"][0]["html"])
            for one in found
            if one["impact"] in ("serious", "critical")
        ] == []
    assert page.errors == []
    assert len(page.requests) == 1


def heights(chart, marks):
    """What a reader takes from the vertical axis for each of these marks."""

    def level(mark):
        box = mark.bounding_box()
        return box["y"] + box["height"] / 2

    rules = chart.locator(".rule").all()
    (low, bottom), (high, top) = ((float(r.inner_text()), level(r)) for r in (rules[0], rules[-1]))
    levels = map(level, chart.locator(f".frame {marks}").all())
    return [low + (high - low) * (own - bottom) / (top - bottom) for own in levels]
