"""A curve's parameters: a start, a fixed value and bounds for each."""

import streamlit as st

from lsq.app.session.session import Session
from lsq.app.widgets import inputs, text
from lsq.model.curve_model import as_curve
from lsq.model.parameters import named_numbers, named_ranges

_BOXES = ("Start", "Fix at", "At least", "At most")
Values = dict[str, list[float | None]]  # by parameter, one for each box


def show(state: Session) -> None:
    values = _current(state)
    with st.popover("Parameters", key="parameters"), st.container(width=470):
        text.caption("All optional. Without a start, one is searched for. You can also click the map.")
        for name, own in values.items():
            with st.container(horizontal=True, wrap=False):
                for box, value in enumerate(own):
                    _box(state, name, box, value)


def _box(state: Session, name: str, box: int, value: float | None) -> None:
    def use(typed: str) -> None:
        values = _current(state)
        own = values[name]
        own[box] = inputs.read_number(typed) if typed.strip() else None
        start, fixed, low, high = own
        is_outside = start is not None and not (start if low is None else low) <= start <= (
            start if high is None else high
        )
        if box and (fixed is not None or is_outside):
            own[0] = None
        state.change_if_it_fits(
            start={name: own[0] for name, own in values.items() if own[0] is not None} or None,
            fix={name: own[1] for name, own in values.items() if own[1] is not None},
            bound={name: own[2:] for name, own in values.items() if own[2:] != [None, None]},
        )

    inputs.text_box(
        f"{text.code_span(name)}: {_BOXES[box].lower()}", f"parameter-{name}-{box}", inputs.spell_number(value, 6), use
    )


def _current(state: Session) -> Values:
    spec, start = state.project.spec, state.project.descent.start
    starts = as_curve(state.run.model).named_start(start) if start else {}
    fixed, bounds = named_numbers(spec.fix), named_ranges(spec.bound)
    names = as_curve(state.run.model).curve.parameters
    return {name: [starts.get(name), fixed.get(name), *bounds.get(name, (None, None))] for name in names}
