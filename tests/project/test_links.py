import random
from urllib.parse import parse_qsl, urlencode

import pytest

from lsq.app.session.session import Session
from lsq.data.examples import EXAMPLES
from lsq.solve.descent.gradient_descent import Descent
from tests.project.choosing import choose_something


def opened(query):
    return Session(dict(parse_qsl(query, keep_blank_values=True)))


@pytest.mark.parametrize("key", EXAMPLES)
def test_every_link_that_the_app_writes_opens_the_same_view(key):
    state, rng = Session({"example": key}), random.Random(key)
    for _ in range(70):
        link = urlencode(state.link())
        again = opened(link)
        assert (again.project, again.notices.messages) == (state.project, []), link
        choose_something(state, rng)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("example=houses&y=area&x=rooms%2Cage", {"target": "area", "features": ("rooms", "age")}),
        ("example=valley&weighting=1%2Fx&utm_source=mail", {"weights": "x", "scale": False, "steps": 1000}),
        ("example=valley&log=x%2Cy&method=sklearn&robust=1&level=0.9", {"logged": ("x", "y"), "robust_errors": True}),
        ("example=ten&intercept=0&degree=2&exclude=3%2C4", {"intercept": False, "degree": 2, "excluded": {3, 4}}),
        ("rate=auto&steps=50&scale=1&start=1.5%2C-2&cost=half-mse", {"rate": None, "start": (1.5, -2), "scale": True}),
        ("optimizer=adam&loss=huber&batch_size=4&seed=2&decay=1&log_loss=1", {"batch_size": 4, "log_loss": True}),
        ("example=houses&axes=age%2Crooms&method=rls&forgetting=0.9", {"axes": ("age", "rooms"), "forgetting": 0.9}),
        ("lineup=optimizers&passes=30", {"lineup": "optimizers", "passes": 30}),
    ],
)
def test_links_of_the_first_release(query, expected):
    state = opened(query)
    assert ({name: state.project.get(name) for name in expected}, state.notices.messages) == (expected, [])


def test_a_bad_parameter_falls_back_with_a_note():
    bad = {"rate": "-1", "degree": "9", "x": "nope", "start": "1,2,3", "method": "?", "steps": "1e99"}
    state = Session({"example": "two", "cost": "half-mse", **bad})
    assert state.project.descent == Descent(cost="half-mse")
    assert len(state.notices.messages) == len(bad)
