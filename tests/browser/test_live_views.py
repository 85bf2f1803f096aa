"""The four views, the slider and the first screen."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.driving import (
    FLAT_VIEWS,
    VIEWS,
    centre,
    chart,
    drag_across,
    enter,
    go,
    hold_slider,
    markers,
    new_page,
    overlaid,
    settle,
    traces,
    upload,
    use_textbook_settings,
    wait_for_surface,
    wait_for_views,
)

POINTS = "dose,effect\n1,3\n2,5\n3,7\n4,9\n"
RANGES = "graph => [...graph.layout.xaxis.range, ...graph.layout.yaxis.range]"
EYE = "graph => Object.values(graph.layout.scene.camera.eye)"


def moving_paths(page):
    settle(page)
    script = "all => all.map(path => path.getAttribute('d')).join('')"
    drawn = [page.get_by_test_id(view).locator("path.path, path.thin").evaluate_all(script) for view in VIEWS]
    return [*drawn, page.get_by_test_id("lsq-equation").inner_text()]


@pytest.mark.page(webgl=True)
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
    wait_for_surface(page)
    for name in [*VIEWS, "lsq-equation", "lsq-guide"]:
        expect(page.get_by_test_id(name)).to_be_in_viewport(ratio=1)

    def viewpoints():
        ranges = [end for view in FLAT_VIEWS for end in chart(page, view).evaluate(RANGES)]
        return np.array([*ranges, *chart(page, "lsq-surface").evaluate(EYE)])

    opening = viewpoints()
    for view in VIEWS:
        drag_across(page, view, (0.45, 0.2), (0.7, 0.6) if view in FLAT_VIEWS else (0.6, 0.25))
    chosen = viewpoints()
    assert not np.isclose(chosen, opening).any()

    seen = moving_paths(page)
    assert seen[:4] == [""] * 4  # at rest there is no overlay
    for share, press in ((0.3, True), (0.45, False)):
        hold_slider(page, share, press=press)
        now = moving_paths(page)
        assert all(old != new for old, new in zip(seen[2:], now[2:], strict=True))
        seen = now
    hold_slider(page, 0.97)
    expect(verdict).to_contain_text("Diverged")
    page.mouse.up()
    settle(page)
    assert not re.search(r"NaN|Infinity|\binf\b", page.locator(".lsq-live").inner_html())
    verdict.get_by_role("button").click()
    expect(verdict).to_contain_text("Converged")
    expect(verdict).to_be_focused()
    wait_for_surface(page)
    assert viewpoints() == pytest.approx(chosen)
    assert moving_paths(page)[:4] == [""] * 4

    for view in VIEWS:
        page.get_by_test_id(view).hover()
        page.get_by_test_id(view).get_by_role("button", name="Reset").click()
    settle(page)
    assert viewpoints() == pytest.approx(opening)


@pytest.mark.page(webgl=True)
def test_the_overlay_lies_where_plotly_draws_after_a_zoom_and_a_turn(blank, server):
    (page := blank).goto(f"{server.url}/?example=two&scale=0&rate=0.05&steps=1")
    wait_for_views(page)
    wait_for_surface(page)
    # One step from (0, 0) on the points (1, 3) and (2, 5), worked by hand.
    intercept, slope = 0.4, 0.65
    cost = ((intercept + slope - 3) ** 2 + (intercept + 2 * slope - 5) ** 2) / 2
    ends = {"lsq-contour": [intercept, slope], "lsq-loss": [1, cost], "lsq-surface": [intercept, slope]}
    for view, end in ends.items():
        [path] = traces(chart(page, view), "path")
        assert [path["x"][-1], path["y"][-1]] == pytest.approx(end)
    expect(page.get_by_test_id("lsq-equation")).to_have_text(
        f"y = 0.4 + 0.65 · x R² {1 - cost:.4g} cost {cost:.4g} rows used 2".replace("-", "−")
    )

    for view in ("lsq-contour", "lsq-loss"):
        before, head = chart(page, view).evaluate(RANGES), centre(markers(page, view, "head"))
        page.mouse.move(*head + np.array([6, 25]))
        page.mouse.down()
        page.mouse.move(*head - np.array([40, 40]), steps=3)
        page.mouse.up()
        settle(page)
        assert chart(page, view).evaluate(RANGES) != pytest.approx(before)
    start_label = page.get_by_test_id("lsq-surface").locator(".annotation-text-g rect.bg").last
    unturned = centre(start_label)
    drag_across(page, "lsq-surface", (0.5, 0.2), (0.35, 0.25))
    page.wait_for_function(  # Plotly eases into a turn
        "label => { const was = label.was; return was === (label.was = label.getBoundingClientRect().x); }",
        arg=start_label.element_handle(),
        polling=100,
    )
    assert np.abs(centre(start_label) - unturned).max() > 5
    plotly = {
        ("lsq-contour", "head"): centre(markers(page, "lsq-contour", "head")),
        ("lsq-loss", "head"): centre(markers(page, "lsq-loss", "head")),
        ("lsq-surface", "start"): centre(start_label) + np.array([0, 15]),  # the label stands above its point
    }

    scrubber = page.get_by_role("slider", name="Iteration").bounding_box()
    page.mouse.move(scrubber["x"] + 6, middle := scrubber["y"] + scrubber["height"] / 2)
    page.mouse.down()
    page.mouse.move(scrubber["x"] + scrubber["width"] - 6, middle)
    expect(overlaid(page, "lsq-contour", "path")).to_have_attribute("d", re.compile("^M"))
    for (view, name), place in plotly.items():
        assert centre(overlaid(page, view, name)) == pytest.approx(place, abs=1.5), view
    expect(markers(page, "lsq-contour", "head")).to_be_hidden()
    page.mouse.up()
    expect(markers(page, "lsq-contour", "head")).to_be_visible()
    expect(page.locator(".lsq-overlay path")).to_have_count(0)


def test_hover_gives_values_and_three_views_need_no_webgl(page):
    upload(page, "# A note\n" + POINTS.replace("7", "7.5"))
    expect(page.get_by_test_id("lsq-equation")).to_contain_text("effect")
    settle(page)
    expect(page.get_by_text("This browser has no WebGL")).to_be_visible()
    for view, name, place, text in [
        ("lsq-line", "rows", 2, "line 5dose: 3effect: 7.5"),
        ("lsq-contour", "start", 0, "step 0intercept (scaled): 0slope (scaled): 0intercept: 0slope: 0cost: 42.8125"),
        ("lsq-loss", "head", 0, "cost: 0.04375"),  # the residuals are 0.05, 0.1, 0.35 and 0.2 in size
    ]:
        page.mouse.move(*centre(markers(page, view, name).nth(place)), steps=2)
        expect(page.get_by_test_id(view).locator(".hovertext")).to_contain_text(text)


def test_the_verdict_and_the_note_follow_the_rate(page):
    verdict, note = page.get_by_test_id("lsq-verdict"), page.get_by_test_id("lsq-rate-note")
    box = page.get_by_label("Exact rate")
    hold_slider(page, 0.15, press=True)
    slow = box.input_value()
    expect(verdict).to_contain_text(re.compile(rf"This is step \d+ of [\d,]+\. At rate {slow},"))
    expect(verdict).not_to_contain_text("Converged")
    page.mouse.up()
    expect(verdict).to_contain_text("Converged in")
    expect(note).to_be_empty()

    page.get_by_text("Scale features").click()
    expect(note).to_contain_text(f"The rate has changed from {slow} to ")
    expect(note).to_contain_text(f"to {box.input_value()}, which is the automatic one")
    enter(page, "Exact rate", "quick")
    expect(note).to_contain_text("“quick”")
    expect(box).to_be_focused()
    enter(page, "Exact rate", "0.1")
    expect(note).to_be_empty()


def test_keyboard_box_start_and_playback(page):
    verdict, box = page.get_by_test_id("lsq-verdict"), page.get_by_label("Exact rate")
    (slider := page.get_by_role("slider", name="Learning rate")).press("End")
    expect(page).to_have_url(re.compile("rate="))
    expect(verdict).to_contain_text("Diverged")
    settle(page)
    expect(slider).to_be_focused()
    enter(page, "Exact rate", "0.0123456")
    expect(page).to_have_url(re.compile(r"rate=0\.0123456"))
    enter(page, "Number of steps", "20")
    verdict.get_by_role("button", name="Run until it converges").click()
    expect(verdict).to_contain_text("Converged in")
    expect(box).to_have_value("0.0123456")

    settle(page)
    page.mouse.click(*(place := centre(chart(page, "lsq-contour")) + np.array([50, -120])))
    expect(page).to_have_url(re.compile("start="))
    settle(page)
    assert centre(markers(page, "lsq-contour", "start")) == pytest.approx(place, abs=2)

    use_textbook_settings(page)
    expect(verdict).to_contain_text("Not converged after 10 steps")
    page.get_by_role("slider", name="Iteration").press("Home")
    expect(page.get_by_test_id("lsq-equation")).to_contain_text("y = 0 + 0 · x")
    page.get_by_role("button", name="Step forward").click()
    expect(page.locator(".lsq-player output")).to_have_text("step 1 of 10")
    expect(page.get_by_test_id("lsq-equation")).to_contain_text("at step 1 ")
    for _ in range(7):
        page.get_by_role("button", name="Step forward").click()
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".lsq-player output")).to_have_text("step 10 of 10")
    expect(page.get_by_test_id("lsq-equation")).not_to_contain_text("at step")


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
