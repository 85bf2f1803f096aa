"""Whatever the user does, the controls, the address and the equation show what they chose."""

import random
import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

import lsq
from lsq.data.examples import EXAMPLES
from lsq.project.links import from_link
from tests.browser.driving import (
    centre,
    chart,
    choose,
    drag_across,
    enter,
    go,
    hold_slider,
    settle,
    use_textbook_settings,
    wait_for_views,
)
from tests.helpers import fit_of

METHODS = {"ols": "OLS", "gd": "Gradient descent", "sklearn": "scikit-learn"}
DEFAULTS = {"rate": None, "steps": None, "start": None, "scale": True, "optimizer": "plain", "loss": "squared"}
DEFAULTS |= {"decay": False}


class Walker:
    """Keeps its own account of what was chosen, by the rules that the manual states."""

    def __init__(self, page, seed):
        self.page, self.rng = page, random.Random(seed)
        self.method, self.chosen, self.is_typed = "gd", dict(DEFAULTS), False
        self.more = page.get_by_role("button", name="More")

    def in_address(self):
        return from_link(dict(parse_qsl(urlsplit(self.page.url).query)))[0]

    def in_more(self, act):
        self.more.click()
        act()
        settle(self.page)
        self.more.click()
        expect(self.page.get_by_role("combobox", name="Loss")).to_have_count(0)

    def change_surface(self, name, value):
        if self.chosen[name] != value and not self.is_typed:
            self.chosen["rate"] = None
        self.chosen[name] = value

    def look_in_more(self):
        def look():
            expect(self.page.get_by_role("combobox", name="Loss")).to_have_value(self.chosen["loss"].capitalize())
            if self.method == "gd":
                optimizer = self.page.get_by_role("combobox", name="Optimizer")
                expect(optimizer).to_have_value(self.chosen["optimizer"].capitalize())
                expect(self.page.get_by_label("Let the rate decay")).to_be_checked(checked=self.chosen["decay"])
                shown = self.page.get_by_role("textbox", name="Start").input_value()
                assert [float(part) for part in shown.split(",") if part] == pytest.approx(
                    self.chosen["start"] or [], 1e-5
                )

        self.in_more(look)

    def switch_method(self):
        self.method = (
            self.rng.choice([name for name in (*METHODS, "rls") if name != self.method])
            if self.method == "gd"
            else "gd"
        )
        if self.method == "rls":
            self.in_more(self.page.get_by_text("Recursive least squares").click)
        else:
            self.page.get_by_text(METHODS[self.method], exact=True).click()

    def visit_a_page(self):
        go(self.page, self.rng.choice(["Steps", "Diagnose", "Predict"]))
        go(self.page, "Fit")

    def drag(self):
        hold_slider(self.page, self.rng.uniform(0.1, 0.9), press=True)
        hold_slider(self.page, self.rng.uniform(0.1, 0.99), steps=3)
        self.let_go()

    def let_go(self):
        # While new rates are on their way, the box shows the last run's and not the thumb's.
        under_thumb = "document.querySelector('.lsq-rate[aria-busy=false] input[type=text]')?.value"
        self.chosen["rate"], self.is_typed = float(self.page.wait_for_function(under_thumb).json_value()), False
        self.page.mouse.up()

    def type_a_rate(self):
        self.chosen["rate"], self.is_typed = self.rng.randrange(100, 999) / 10**5, True
        enter(self.page, "Exact rate", str(self.chosen["rate"]))

    def type_steps_and_grab_the_slider(self):
        self.chosen["steps"] = self.rng.choice([15, 40, 300])
        self.page.get_by_role("textbox", name="Number of steps").fill(str(self.chosen["steps"]))
        self.drag()

    def scale_and_grab_the_slider(self):
        self.page.get_by_text("Scale features").click()
        self.change_surface("scale", not self.chosen["scale"])
        hold_slider(self.page, 0.3, press=True)
        hold_slider(self.page, 0.4)
        expect(self.page.get_by_test_id("lsq-surface")).to_contain_text(
            re.compile(r"(?<!un)scaled" if self.chosen["scale"] else "unscaled")
        )
        self.let_go()

    def click_the_map(self):
        area = self.page.get_by_test_id("lsq-contour").locator(".nsewdrag").bounding_box()
        self.page.mouse.click(
            *(area[at] + self.rng.uniform(0.2, 0.8) * area[size] for at, size in (("x", "width"), ("y", "height")))
        )
        settle(self.page)
        assert self.in_address().descent.start != self.chosen["start"]
        self.chosen["start"] = self.in_address().descent.start

    def pick_in_more(self):
        name, values = self.rng.choice([("optimizer", ["plain", "momentum", "adam"]), ("loss", ["squared", "huber"])])
        self.change_surface(name, self.rng.choice(values))
        self.in_more(lambda: choose(self.page, name.capitalize(), self.chosen[name].capitalize()))

    def toggle_decay(self):
        self.chosen["decay"] = not self.chosen["decay"]
        self.in_more(self.page.get_by_text("Let the rate decay", exact=True).click)

    def textbook(self):
        use_textbook_settings(self.page)
        self.chosen, self.is_typed = DEFAULTS | {"rate": 0.0001, "steps": 10, "scale": False}, False

    def use_the_fix(self):
        verdict = self.page.get_by_test_id("lsq-verdict")
        if verdict.get_by_role("button").count():
            verdict.get_by_role("button").click()
            expect(verdict).to_contain_text("Converged in")
            settle(self.page)
            after = {name: self.in_address().get(name) for name in DEFAULTS}
            assert all(after[name] == self.chosen[name] for name in ("optimizer", "loss", "start"))
            self.chosen, self.is_typed = after, self.is_typed and after["rate"] is not None

    def act(self):
        actions = [self.switch_method]
        if self.method == "gd":
            actions += [
                self.drag,
                self.type_a_rate,
                self.type_steps_and_grab_the_slider,
                self.scale_and_grab_the_slider,
            ]
            actions += [self.click_the_map, self.pick_in_more, self.toggle_decay, self.textbook, self.use_the_fix]
        action = self.rng.choice([*actions, self.look_in_more, self.visit_a_page])
        action()
        settle(self.page)
        return action.__name__

    def check(self):
        page, project = self.page, self.in_address()
        assert {name: project.get(name) for name in ("method", *DEFAULTS)} == {"method": self.method, **self.chosen}
        fit = lsq.fit(EXAMPLES["ten"].table(), method=self.method, **(self.chosen if self.method == "gd" else {}))
        expect(page.get_by_test_id("lsq-verdict")).to_contain_text(fit_of(fit).verdict.headline)
        expect(page.get_by_test_id("lsq-equation").locator(".lsq-formula")).to_have_text(fit.equation)
        expect(page.get_by_role("radio", name=fit_of(fit).solver.label, exact=True)).to_be_checked()
        if self.method == "gd":
            expect(page.get_by_role("textbox", name="Number of steps")).to_have_value(str(self.chosen["steps"] or ""))
            expect(page.get_by_label("Scale features", exact=True)).to_be_checked(checked=self.chosen["scale"])
            assert float(page.get_by_label("Exact rate").input_value()) == pytest.approx(fit_of(fit).rate)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_random_walk(blank, server, seed):
    blank.goto(f"{server.url}/?example=ten")
    wait_for_views(blank)
    walker = Walker(blank, seed)
    for _ in range(25):
        print(walker.act(), walker.method, walker.chosen)
        walker.check()


def test_log_scale_keeps_the_player_and_a_double_click_keeps_the_start(page):
    page.get_by_role("slider", name="Iteration").press("Home")
    page.get_by_test_id("lsq-loss").hover()
    page.get_by_label("Log scale").check()
    expect(page).to_have_url(re.compile("log_loss=1"))
    settle(page)
    expect(page.locator(".lsq-player output")).to_contain_text("step 0 of")

    across = "graph => graph.layout.xaxis.range"
    whole = chart(page, "lsq-contour").evaluate(across)
    drag_across(page, "lsq-contour", (0.3, 0.1), (0.6, 0.4))
    assert chart(page, "lsq-contour").evaluate(across) != pytest.approx(whole)
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 1"))  # or a busy machine would make two clicks of it
    page.mouse.dblclick(*centre(chart(page, "lsq-contour")))
    page.clock.run_for(1000)
    page.clock.resume()
    settle(page)
    assert chart(page, "lsq-contour").evaluate(across) == pytest.approx(whole)
    assert "start=" not in page.url


def test_the_level_is_shown_on_both_pages(page):
    go(page, "Diagnose")
    page.get_by_role("radio", name="90%").click()
    settle(page)
    go(page, "Predict")
    expect(page.get_by_role("radio", name="90%")).to_be_checked()
