"""The data and the model: the same on every page."""

import streamlit as st

from lsq.base import MAX_DEGREE
from lsq.data.defaults import default_feature
from lsq.data.examples import EXAMPLES
from lsq.data.table import Kind, ReadOptions
from lsq.model.spec import Weighting
from lsq.ui import text
from lsq.ui.state import Session, Source, session
from lsq.ui.widgets import bound, setting
from lsq.wording import count

_WEIGHTINGS = {
    None: "None",
    Weighting.COLUMN: "A column of weights",
    Weighting.SD: "A column of standard deviations",
    Weighting.INVERSE: "1/x",
    Weighting.INVERSE_SQUARE: "1/x²",
}


def show() -> None:
    state = session()
    with st.sidebar:
        _data(state)
        _model(state)


def _data(state: Session) -> None:
    key = f"upload-{state.uploader}"

    def uploaded() -> None:
        if file := st.session_state[key]:
            state.waiting = Source(file.name, file.getvalue())
        else:
            state.refused, state.refusal = None, ""

    def pasted() -> None:
        state.waiting = Source(
            "Pasted text", st.session_state["pasted"].encode(errors="replace"), ReadOptions(encoding="utf_8")
        )
        state.uploader += 1

    st.file_uploader("Your file (CSV, text or Excel)", key=key, on_change=uploaded)
    state.read_waiting()
    with st.container():
        text.callout("error", state.refusal)
        with st.popover("Paste cells or text", width="stretch"), st.form("paste", border=False):
            st.text_area("Rows to paste", key="pasted", height=180, placeholder="x, y\n1, 3\n2, 5")
            st.form_submit_button("Use these rows", on_click=pasted, type="primary")
    titles = {key: example.title for key, example in EXAMPLES.items()}
    bound(
        st.selectbox,
        "Or an example",
        "example",
        state.example,
        lambda key: state.load_example(key) if key else None,
        options=list(titles),
        format_func=titles.get,
        index=0 if state.example else None,
        placeholder="Choose an example",
    )
    text.caption(
        EXAMPLES[state.example].shows if state.example else f"{state.table.name}: {count(len(state.table), 'row')}"
    )


def _model(state: Session) -> None:
    table, model = state.table, state.settings.model
    numeric = [column.name for column in table.columns if column.kind is Kind.NUMBER]

    def use(target: str, features: tuple[str, ...]) -> None:
        by_feature = model.weighting in (Weighting.INVERSE, Weighting.INVERSE_SQUARE)
        state.change(
            "model",
            target=target,
            features=features,
            logged=tuple(name for name in model.logged if name in (target, *features)),
            weights=features[0] if by_feature and features and model.weights not in features else model.weights,
        )

    def use_target(name: str) -> None:
        others = tuple(feature for feature in model.features if feature != name)
        use(name, others or (default_feature(table, {name}),))

    targets = list(dict.fromkeys([*numeric, model.target]))
    bound(st.selectbox, "Target (y)", "target", model.target, use_target, options=targets)
    bound(
        st.multiselect,
        "Features (x)",
        "features",
        list(model.features),
        lambda names: use(model.target, tuple(names)),
        options=[name for name in table.names if name != model.target],
    )
    setting(st.toggle, "Intercept", "model", "intercept")
    with st.expander("Curves and weights"):
        setting(st.number_input, "Polynomial degree", "model", "degree", min_value=1, max_value=MAX_DEGREE)
        loggable = [name for name in (model.target, *model.features) if name in numeric or name in model.logged]
        setting(st.multiselect, "Take the logarithm of", "model", "logged", options=loggable, placeholder="Nothing")
        _weights(state, numeric)
    if model.excluded:
        label = f"Restore {count(len(model.excluded), 'excluded row')}"
        st.button(label, on_click=lambda: state.change("model", excluded=frozenset()), width="stretch")


def _weights(state: Session, numeric: list[str]) -> None:
    model = state.settings.model
    features = [name for name in model.features if name in numeric]
    spare = [name for name in numeric if name not in (model.target, *features)]

    def candidates(weighting: Weighting | None) -> list[str]:
        return spare if weighting in (Weighting.COLUMN, Weighting.SD) else features

    def use(label: str) -> None:
        weighting = next(key for key, own in _WEIGHTINGS.items() if own == label)
        names = candidates(weighting) if weighting else []
        if weighting and not names:
            state.complaint = "The table has no column of numbers to take these weights from."
        state.change("model", weights=next(iter(names), None), weighting=weighting if names else Weighting.COLUMN)

    current = _WEIGHTINGS[model.weighting if model.weights else None]
    bound(st.selectbox, "Weights", "weighting", current, use, options=list(_WEIGHTINGS.values()))
    if model.weights:
        options = list(dict.fromkeys([*candidates(model.weighting), model.weights]))
        setting(st.selectbox, "From the column", "model", "weights", options=options)
