"""Opening a run's page, and what every such page must pass."""

from pathlib import Path
from urllib.parse import urlsplit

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
    assert {urlsplit(request.url).scheme for request in page.requests} <= {"file", "blob"}
    assert sum(request.url.startswith("file") for request in page.requests) == 1
