import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.driving import enter, go, hold_slider, new_page, settle, upload, wait_for_views

VIEWS = ["lsq-line", "lsq-loss", "lsq-contour", "lsq-surface"]
POINTS = "dose,effect\n1,3\n2,5\n3,7\n4,9\n"
CAMERA = "plot => JSON.stringify(plot._fullLayout.scene._scene.getCamera(), (_, v) => v.toFixed?.(6) ?? v)"


def paths(page):
    drawn = [
        page.get_by_test_id(view)
        .locator("path.path, path.thin")
        .evaluate_all("all => all.map(p => p.getAttribute('d')).join('')")
        for view in VIEWS
    ]
    return [*drawn, page.get_by_test_id("lsq-equation").inner_text()]


def plot(page, view):
    return page.get_by_test_id(view).locator(".lsq-plot")


def drag(page, view, start, end):
    box = plot(page, view).bounding_box()
    page.mouse.move(box["x"] + start[0] * box["width"], box["y"] + start[1] * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + end[0] * box["width"], box["y"] + end[1] * box["height"], steps=4)
    page.mouse.up()
    settle(page)


def test_upload_switch_methods_and_drag(page):
    upload(page, POINTS)
    equation, verdict = page.get_by_test_id("lsq-equation"), page.get_by_test_id("lsq-verdict")
    for method, says in [
        ("OLS", "by algebra"),
        ("scikit-learn", "agrees with OLS"),
        ("Gradient descent", "Converged in"),
    ]:
        expect(equation).to_contain_text("effect = 1 + 2 · dose")
        page.get_by_text(method, exact=True).click()
        expect(verdict).to_contain_text(says)
        expect(page.get_by_role("slider", name="Learning rate")).to_have_count(int(method == "Gradient descent"))
    settle(page)
    for name in [*VIEWS, "lsq-equation"]:
        expect(page.get_by_test_id(name)).to_be_in_viewport(ratio=1)

    before, ranges = plot(page, "lsq-surface").evaluate(CAMERA), "plot => plot.layout.xaxis.range"
    drag(page, "lsq-surface", (0.5, 0.5), (0.7, 0.45))
    drag(page, "lsq-contour", (0.3, 0.4), (0.7, 0.6))
    camera, zoom = plot(page, "lsq-surface").evaluate(CAMERA), plot(page, "lsq-contour").evaluate(ranges)
    assert camera != before
    expect(page.get_by_role("button", name="Reset zoom")).to_be_visible()

    seen = paths(page)
    for share, press in ((0.3, True), (0.45, False)):
        hold_slider(page, share, press=press)
        page.wait_for_timeout(300)
        assert all(old != new for old, new in zip(seen, paths(page), strict=True))
        seen = paths(page)
    hold_slider(page, 0.97)
    expect(verdict).to_contain_text("Diverged")
    page.mouse.up()
    settle(page)
    assert not re.search(r"NaN|Infinity|\binf\b", page.locator(".lsq-live").inner_html().replace("hoverinfo", ""))
    verdict.get_by_role("button").click()
    expect(verdict).to_contain_text("Converged")
    assert plot(page, "lsq-contour").evaluate(ranges) == pytest.approx(zoom)
    page.get_by_text("Scale features").click()
    settle(page)
    assert plot(page, "lsq-surface").evaluate(CAMERA) == camera


def magenta_pixel(page, view, trace):
    """Where Plotly itself draws a marker."""
    overlay = page.get_by_test_id(view).locator(".lsq-overlay")
    overlay.evaluate("svg => svg.style.opacity = 0")
    trace |= {"mode": "markers", "marker": {"color": "#ff00ff", "size": 5}}
    plot(page, view).evaluate(
        "(plot, trace) => Plotly.addTraces(plot, trace)"
        ".then(() => Plotly.restyle(plot, {opacity: 0}, [0])).then(() => 0)",
        trace,
    )
    page.wait_for_timeout(700)
    pixels = np.asarray(Image.open(io.BytesIO(plot(page, view).screenshot())).convert("RGB"), dtype=int)
    rows, columns = np.nonzero((pixels[..., 0] > 200) & (pixels[..., 1] < 90) & (pixels[..., 2] > 200))
    return [columns.mean() + 0.5, rows.mean() + 0.5]


def test_the_path_lines_up_with_the_axes_and_the_surface(blank, server):
    blank.goto(f"{server.url}/?example=two&scale=0&rate=0.05&steps=1")
    wait_for_views(blank)
    drag(blank, "lsq-surface", (0.5, 0.5), (0.4, 0.55))
    # One step from (0, 0) on the points (1, 3) and (2, 5), worked by hand.
    intercept, slope = 0.4, 0.65
    loss = ((intercept + slope - 3) ** 2 + (intercept + 2 * slope - 5) ** 2) / 2
    for view, trace in {
        "lsq-contour": {"x": [intercept], "y": [slope]},
        "lsq-loss": {"x": [1], "y": [loss]},
        "lsq-surface": {"type": "scatter3d", "x": [intercept], "y": [slope], "z": [loss]},
    }.items():
        end = blank.get_by_test_id(view).locator("path.path").get_attribute("d").split("L")[-1]
        assert list(map(float, end.split())) == pytest.approx(magenta_pixel(blank, view, trace), abs=2), view


def test_keyboard_box_start_and_playback(page):
    verdict, box = page.get_by_test_id("lsq-verdict"), page.get_by_label("Exact rate")
    page.get_by_role("slider", name="Learning rate").press("End")
    expect(page).to_have_url(re.compile("rate="))
    expect(verdict).to_contain_text("Diverged")
    enter(page, "Exact rate", "0.0123456")
    expect(page).to_have_url(re.compile(r"rate=0\.0123456"))
    enter(page, "Steps", "20")
    verdict.get_by_role("button", name="Run until it converges").click()
    expect(verdict).to_contain_text("Converged in")
    expect(box).to_have_value("0.0123456")

    area = plot(page, "lsq-contour").bounding_box()
    page.mouse.click(area["x"] + 200, area["y"] + 60)
    expect(page).to_have_url(re.compile("start="))
    settle(page)
    start = page.get_by_test_id("lsq-contour").locator("path.start").bounding_box()
    assert [start["x"] + start["width"] / 2 - area["x"], start["y"] + start["height"] / 2 - area["y"]] == pytest.approx(
        [200, 60], abs=2
    )

    page.get_by_role("button", name="Textbook").click()
    expect(verdict).to_contain_text("Not converged after 10 steps")
    page.get_by_role("slider", name="Iteration").press("Home")
    expect(page.get_by_test_id("lsq-equation")).to_contain_text("y = 0 + 0 · x")
    page.get_by_role("button", name="Step forward").click()
    expect(page.locator(".lsq-player output")).to_have_text("step 1 of 10")
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".lsq-player output")).to_have_text("step 10 of 10")


def test_data_and_choices_survive_a_page_switch_and_stay_private(page, browser, server):
    upload(page, POINTS, "same.csv")
    expect(page.get_by_test_id("lsq-equation")).to_contain_text("effect")
    enter(page, "Exact rate", "0.2")
    for name in ("Compare", "Data", "Fit"):
        go(page, name)
    expect(page.get_by_label("Exact rate")).to_have_value("0.2")
    assert "?" not in page.url

    other = new_page(browser)
    other.goto(server.url)
    wait_for_views(other)
    assert "effect" not in other.inner_text("body")
    upload(other, "dose,effect\n1,0\n2,-5\n", "same.csv")
    expect(other.get_by_test_id("lsq-equation")).to_contain_text("effect = 5 − 5 · dose")
    other.context.close()

    upload(page, "", "empty.csv")
    expect(page.get_by_role("alert")).to_contain_text("The file is empty")
    expect(page.get_by_test_id("lsq-equation")).to_contain_text("effect = 1 + 2 · dose")
    upload(page, POINTS, "same.csv")
    settle(page)
    upload(page, POINTS.replace("9", "4"), "same.csv")
    expect(page.get_by_test_id("lsq-equation")).to_contain_text("effect = 3.5 + 0.5 · dose")


def test_a_narrow_screen_stacks_the_views(page):
    page.set_viewport_size({"width": 390, "height": 800})
    settle(page)
    boxes = [page.get_by_test_id(view).bounding_box() for view in VIEWS]
    assert len({box["x"] for box in boxes}) == 1
    assert [box["y"] for box in boxes] == sorted({box["y"] for box in boxes})
