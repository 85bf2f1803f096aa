"""The user's own line, the layout at other sizes, and the playground."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import lsq
from lsq.data.examples import EXAMPLES
from tests.browser.driving import (
    VIEWS,
    centre,
    chart,
    download,
    enter,
    go,
    hold_slider,
    markers,
    overlaid,
    settle,
    traces,
    upload,
    wait_for_surface,
    wait_for_views,
)

TEN = EXAMPLES["ten"].table().frame


def own_line(page):
    readout = page.get_by_test_id("lsq-hand")
    expect(readout).to_contain_text("cost")
    settle(page)
    return [float(part.split()[-1].replace("−", "-")) for part in readout.inner_text().split(",")]


def first_equation(page):
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    page.get_by_role("slider", name="Iteration").press("Home")
    expect(page.get_by_test_id("lsq-equation")).to_contain_text("at step 0")
    text = page.locator(".lsq-formula").inner_text().replace("− ", "-").replace("−", "-")
    return list(map(float, re.findall(r"-?\d+\.?\d*", text)))


@pytest.fixture
def ten(blank, server):
    blank.goto(f"{server.url}/?example=ten")
    wait_for_views(blank)
    settle(blank)
    return blank


def test_each_point_of_a_scaled_map_is_a_line_in_the_files_units(ten):
    ten.mouse.move(*centre(markers(ten, "lsq-contour", "optimum")))
    assert own_line(ten)[:2] == pytest.approx(np.polyfit(TEN.x, TEN.y, 1)[::-1], abs=0.3)
    ten.mouse.move(*centre(markers(ten, "lsq-contour", "optimum")) + np.array([15, -12]))
    intercept, slope, cost = own_line(ten)
    assert cost == pytest.approx(np.mean((intercept + slope * TEN.x - TEN.y) ** 2), rel=0.01)
    for view, name in (("lsq-line", "hand"), ("lsq-line", "misses"), ("lsq-loss", "hand"), ("lsq-contour", "probe")):
        expect(overlaid(ten, view, name)).to_have_attribute("d", re.compile("^M"))
    # Scaling divides x by its SD and moves its mean to 0.
    theta = re.findall(r"[\d.]+", ten.get_by_test_id("lsq-theta").inner_text())
    scaled = [intercept + slope * TEN.x.mean(), slope * TEN.x.std(ddof=0)]
    assert list(map(float, theta)) == pytest.approx([*scaled, intercept, slope], rel=0.01)
    ten.mouse.move(5, 5)
    expect(ten.get_by_test_id("lsq-hand")).to_be_empty()


def test_descent_starts_where_the_line_was_left(ten):
    left, right = (ten.get_by_role("slider", name=f"{side} handle") for side in ("Left", "Right"))
    expect(left).to_be_hidden()
    ten.get_by_test_id("lsq-line").hover()
    resting = centre(left)
    aim, near_miss = centre(right) + np.array([0, 50]), np.array([12, -15])
    ten.mouse.move(*centre(right) + near_miss)
    ten.mouse.down()
    ten.mouse.move(*aim + near_miss, steps=5)
    intercept, slope, cost = own_line(ten)
    assert [*centre(left), *centre(right)] == pytest.approx([*resting, *aim], abs=1)
    assert cost == pytest.approx(np.mean((intercept + slope * TEN.x - TEN.y) ** 2), rel=0.01)
    expect(overlaid(ten, "lsq-line", "squares")).to_have_attribute("d", re.compile("Z$"))
    ten.mouse.up()
    expect(ten).to_have_url(re.compile("start="))
    settle(ten)
    assert first_equation(ten) == pytest.approx([intercept, slope], rel=1e-3)

    ten.get_by_role("group", name="The data and the fit").focus()
    for _ in range(4):
        left.press("ArrowUp")
    moved = own_line(ten)
    left.press("Enter")
    settle(ten)
    assert moved[0] > intercept
    expect(left).to_be_focused()
    assert first_equation(ten) == pytest.approx(moved[:2], rel=1e-3)


def test_a_view_is_enlarged_with_the_slider_in_reach_and_ols_favours_the_data(ten):
    def largest():
        boxes = {view: ten.get_by_test_id(view).bounding_box() for view in VIEWS}
        return max(VIEWS, key=lambda view: boxes[view]["width"] * boxes[view]["height"] if boxes[view] else 0)

    ten.get_by_test_id("lsq-loss").hover()
    ten.get_by_role("button", name="Enlarge the cost by step").click()
    assert largest() == "lsq-loss"
    expect(ten.get_by_role("slider", name="Learning rate")).to_be_in_viewport(ratio=1)
    ten.get_by_text("OLS", exact=True).click()
    expect(ten.get_by_test_id("lsq-answer")).to_contain_text(f"± {lsq.fit(TEN).std_errors[1]:.2g}")
    assert largest() == "lsq-line"


@pytest.mark.page(width=390, height=700, webgl=True, has_touch=True, is_mobile=True)
def test_on_a_phone_a_swipe_scrolls_and_a_handle_drags(ten, server):
    page, slider = ten, ten.get_by_role("slider", name="Learning rate")
    expect(slider).to_be_in_viewport(ratio=1)
    expect(page.get_by_test_id("lsq-line")).to_be_in_viewport(ratio=0.99)
    wait_for_surface(page)
    touch = page.context.new_cdp_session(page)

    def swipe(start, down, across=0):
        touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": start[0], "y": start[1]}]})
        for share in np.linspace(0, 1, 6)[1:]:
            finger = {"x": start[0] + share * across, "y": start[1] + share * down}
            touch.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [finger]})
        settle(page)  # a finger that has stopped does not fling the page
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        settle(page)

    def scrolled():
        return page.get_by_test_id("stMain").evaluate("main => main.scrollTop")

    assert len({page.get_by_test_id(view).bounding_box()["x"] for view in VIEWS}) == 1
    ranges = "graph => [graph.layout.xaxis.range, graph.layout.yaxis.range]"
    unzoomed = [chart(page, view).evaluate(ranges) for view in VIEWS[:3]]
    for view in VIEWS[1:]:
        page.get_by_test_id(view).scroll_into_view_if_needed()
        before = scrolled()
        swipe(centre(page.get_by_test_id(view)), -100)
        assert scrolled() > before + 50, view
        expect(slider).to_be_in_viewport(ratio=1)
    assert [chart(page, view).evaluate(ranges) for view in VIEWS[:3]] == unzoomed
    eye = chart(page, "lsq-surface").evaluate("graph => graph.layout.scene.camera.eye")
    swipe(centre(page.get_by_test_id("lsq-surface")), 0, across=80)
    assert chart(page, "lsq-surface").evaluate("graph => graph.layout.scene.camera.eye.x") != pytest.approx(eye["x"])
    assert "start=" not in page.url
    page.get_by_test_id("stMain").evaluate("main => main.scrollTop = 100")
    swipe(centre(page.get_by_role("slider", name="Right handle")), 60)
    assert ("start=" in page.url, scrolled()) == (True, 100)

    page.goto(f"{server.url}/diagnose?example=ten")
    (residuals := page.locator(".js-plotly-plot").first).scroll_into_view_if_needed()
    settle(page)
    before = scrolled()
    swipe(centre(residuals), -100)
    assert scrolled() > before + 50


def test_the_race_plays(blank, server):
    (page := blank).goto(f"{server.url}/compare")
    race = page.get_by_test_id("lsq-race")

    def lanes_with(name):
        settle(page)
        expect(race.locator(".lsq-lanes [data-drawn=traces]")).to_have_count(4)
        return sum(bool(traces(lane, name)) for lane in race.locator(".lsq-lanes .js-plotly-plot").all())

    assert lanes_with("start") == 4
    race.get_by_role("slider").press("Home")
    assert lanes_with("path") == 0
    race.get_by_role("button", name="Play").click()
    expect(race.locator(".lsq-lanes .lsq-overlay path.halo[d^=M]").first).to_be_attached()
    race.get_by_role("slider").press("End")
    expect(race.locator("output")).to_have_text("pass 70 of 70")
    assert lanes_with("arrow") == 1


@pytest.mark.page(webgl=True)
def test_the_playground_works_offline_and_takes_the_librarys_steps(page, tmp_path):
    frame = TEN.set_axis(["</script><u>x", "y"], axis=1)
    upload(page, frame.to_csv(index=False))
    expect(page.get_by_test_id("lsq-equation")).to_contain_text("<u>x")
    enter(page, "Number of steps", "12")
    go(page, "Export")
    saved = download(page, "Playground", tmp_path)
    page.context.set_offline(True)
    page.goto(saved.as_uri())
    wait_for_views(page)
    wait_for_surface(page)
    formula = page.locator(".lsq-formula")

    def agrees(**keywords):
        rate = float(page.get_by_label("Exact rate").input_value())
        expect(formula).to_have_text(lsq.fit(frame, method="gd", steps=12, rate=rate, **keywords).equation)

    agrees()
    expect(page.get_by_test_id("lsq-rate-note")).to_be_empty()
    page.get_by_label("Scale features").uncheck()
    hold_slider(page, 0.5, press=True)
    hold_slider(page, 0.6)
    page.mouse.up()
    agrees(scale=False)
    hold_slider(page, 0.99, press=True)
    page.mouse.up()
    expect(page.get_by_test_id("lsq-verdict")).to_contain_text("Diverged")
    page.get_by_test_id("lsq-line").hover()
    page.get_by_role("slider", name="Right handle").press("ArrowUp")
    left = own_line(page)
    page.get_by_role("slider", name="Right handle").press("Enter")
    assert first_equation(page) == pytest.approx(left[:2], rel=1e-3)
    assert page.locator("u").count() == 0


@pytest.mark.parametrize(
    ("key", "keywords"),
    [
        ("wave", {"curve": "A*sin(omega*x)", "start": "A=1,omega=2.2"}),
        ("decay", {"curve": "decay-offset", "loss": "huber", "steps": 25, "bound": "c=0.1:"}),
        ("houses", {"x": [1, 2, 3], "ridge": 5, "cost": "half-mse", "weighting": "1/x"}),
        ("outliers", {"loss": "tukey", "log": "y", "steps": 9, "degree": 2}),
    ],
)
def test_the_playground_agrees_on_other_models(blank, tmp_path, key, keywords):
    result = lsq.fit(EXAMPLES[key].table(), method="gd", **keywords)
    result.playground(tmp_path / "page.html")
    blank.goto((tmp_path / "page.html").as_uri())
    expect(blank.locator(".lsq-formula")).to_have_text(result.equation)
    expect(blank.get_by_test_id("lsq-verdict")).to_have_attribute("data-status", result.status)
    expect(blank.get_by_test_id("lsq-equation")).to_contain_text(
        f"R² {result.r_squared:.4g} cost {result.trace.losses[-1]:.4g}"
    )
