"""The live views. Python computes every path; the browser only picks one and draws it."""

from typing import Any

import streamlit as st

from lsq.solvers.descent import Descent
from lsq.teach.sweep import held_steady, sweep
from lsq.ui.server import ASSETS, LIVE
from lsq.ui.state import Session
from lsq.views.scene import Scene

_KEY = "live"
_DESCENT_FIELDS = {"rate", "steps", "decay", "scale", "start"}
_HTML = (LIVE / "live.html").read_text(encoding="utf-8")
_CSS = (LIVE / "live.css").read_text(encoding="utf-8")
_LOADER = f"""
export default function (component) {{
  const loaded = import(location.origin + "{ASSETS}/live/index.js");
  loaded.then((live) => live.render(component));
  return () => loaded.then((live) => live.remove(component.parentElement));
}}
"""


def show(state: Session) -> None:
    fit, settings = state.fit, state.settings
    scene = Scene.of(fit, settings.descent, settings.view.axes)
    data = {
        # Zoom is kept for as long as this stays the same.
        "subject": str(hash((state.table, settings.model.target, settings.model.features, settings.model.logged))),
        "logLoss": settings.view.log_loss,
        "answered": state.typed.get("answered", 0),
        "backdrop": scene.backdrop(),
        "run": scene.run(),
        "slider": None,
    }
    if isinstance(fit.solver, Descent):
        steady = held_steady(settings.descent, fit)
        swept = state.derive("sweep", (fit.problem, steady), lambda: sweep(fit.problem, steady))
        data["slider"] = state.derive("slider", (swept, scene.land.axes), lambda: scene.slider(swept, steady))

    def changed() -> None:
        if event := st.session_state[_KEY].get("event"):
            _apply(state, scene, event)

    component = st.components.v2.component("lsq_live", html=_HTML, css=_CSS, js=_LOADER, isolate_styles=False)
    component(key=_KEY, data=data, on_event_change=changed)


def _apply(state: Session, scene: Scene, event: dict[str, Any]) -> None:
    state.typed["answered"] = event["serial"]
    changes = {field: value for field, value in event.items() if field in _DESCENT_FIELDS}
    if "click" in event:
        changes["start"] = scene.start_at(*event["click"])
    if changes:
        state.change("descent", **changes)
    if "logLoss" in event:
        state.change("view", log_loss=bool(event["logLoss"]))
