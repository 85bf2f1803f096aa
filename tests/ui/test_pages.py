import json
import re
import runpy
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

import lsq
from lsq import progress
from lsq.data.examples import EXAMPLES
from lsq.solvers.descent import Descent
from lsq.ui.state import Session, Source
from lsq.views.scene import Scene
from tests.helpers import noisy_frame

APP = Path(__file__).parents[2] / "app.py"
PAGES = ["fit", "data", "steps", "compare", "diagnose", "predict", "export"]


def run_as_the_server_does(path):
    """AppTest knows nothing of st.App, and would run a page without app.py around it."""
    runpy.run_path(path, run_name="__main__")


def loaded(text, **parameters):
    state = Session({})
    state.waiting = Source("file.csv", text.encode())
    state.read_waiting()
    for part, changes in parameters.items():
        state.change(part, **changes)
    return state


STATES = {
    **{
        key: lambda key=key: Session({"example": key})
        for key in ("bowl", "two", "curve", "houses", "basins", "drift", "anscombe4")
    },
    "diverged": lambda: Session({"rate": "1e6", "steps": "500"}),
    "no steps": lambda: Session({"steps": "0", "intercept": "0"}),
    "stochastic Adam": lambda: Session(
        {"example": "valley", "optimizer": "adam", "batch_size": "3", "weighting": "1/x"}
    ),
    "logs": lambda: Session({"example": "valley", "log": "x,y", "method": "sklearn", "robust": "1", "exclude": "3"}),
    "constant target": lambda: loaded("x,y\n1,0\n2,0\n3,0\n"),
    "constant feature": lambda: loaded("x,y\n1,1\n1,2\n1,4\n1,3\n1,3\n"),
    "categories": lambda: loaded("g,y\na,1\na,2\nb,4\nb,6\nc,9\nc,8\n"),
    "dates": lambda: loaded("d,y\n2024-01-01,1\n2024-01-02,2\n2024-01-04,5\n2024-01-05,5\n"),
    "one row": lambda: loaded("x,y\n1,2\n"),
    "in doubt": lambda: loaded("d,y\n01/02/2024,1\n02/02/2024,2\n"),
}


@pytest.mark.parametrize("name", STATES)
def test_every_page_renders_without_a_fault_or_a_nan(name, monkeypatch):
    monkeypatch.setattr("streamlit.runtime.scriptrunner.script_runner._mpa_v1", run_as_the_server_does)
    app = AppTest.from_file(APP, default_timeout=60)
    app.session_state["lsq"] = STATES[name]()
    app.run()
    for page in PAGES:
        app.switch_page(f"pages/{page}.py").run()
        assert not app.exception, page
        shown = " ".join(element.proto.body for kind in ("html", "latex") for element in app.main.get(kind))
        assert app.sidebar.selectbox
        assert page == "fit" or app.header[0].value.lower() == page
        assert not re.search(r"\b(nan|inf|NaT)\b", shown, re.IGNORECASE), page


@pytest.mark.parametrize("key", EXAMPLES)
def test_a_link_restores_every_setting(key):
    state = Session({"example": key})
    assert state.link_notes == []
    state.change("model", intercept=False)
    state.change("descent", scale=True, batch_size=2, seed=4, decay=True)
    state.change("descent", rate=0.1 / 3, start=(0.1,) * state.problem.size)
    state.change("view", log_loss=True, level=0.99)
    assert Session(state.link()).settings == state.settings


def test_a_bad_parameter_falls_back_with_a_note():
    bad = {"rate": "-1", "degree": "9", "x": "nope", "start": "1,2,3", "method": "?", "steps": "1e99", "odd": "1"}
    state = Session({"example": "two", "cost": "half-mse", **bad})
    assert state.settings.descent == Descent(cost="half-mse")
    assert len(state.link_notes) == len(bad)


def test_a_file_gets_safe_defaults_and_no_link_and_survives_a_bad_one():
    state = loaded("secret,y\n1,3\n2,5\n")
    assert (state.settings.descent, state.link()) == (Descent(), {})
    state.waiting = Source("empty.csv", b"")
    state.read_waiting()
    assert "empty" in state.refusal
    assert state.fit.coefficients == pytest.approx([1, 2])


def test_a_file_that_arrives_while_another_is_read_wins():
    state = Session({})
    state.waiting = Source("same.csv", b"x,y\n1,3\n2,5\n")
    with progress.listening(lambda *_: setattr(state, "waiting", Source("same.csv", b"x,y\n1,4\n2,7\n"))):
        state.read_waiting()
    state.read_waiting()
    assert state.fit.coefficients == pytest.approx([1, 3])


def test_what_goes_to_the_browser_does_not_grow_with_the_rows():
    def size(rows):
        scene = Scene.of(lsq.fit(noisy_frame(0, rows), method="gd"), Descent(), ())
        return len(json.dumps([scene.backdrop(), scene.run()], allow_nan=False))

    assert size(200_000) < 1.1 * size(2_000)
