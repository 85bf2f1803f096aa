"""The Steps page's calculations. Formulas use symbols only; the users' names stay in plain text."""

import re
from collections.abc import Iterable

import pandas as pd
import streamlit as st

from lsq.analysis.prediction import straight_line_feature
from lsq.analysis.working import SHOWN_ROWS, Step, line_sums, normal_equations
from lsq.export import markup
from lsq.model.losses import Absolute, Huber, Tukey
from lsq.model.problem import Problem
from lsq.solvers.exact import least_squares
from lsq.solvers.optimizers import ADAM_MEMORY, MOMENTUM, Adam, Momentum
from lsq.solvers.stepping import Plan
from lsq.ui import text
from lsq.wording import number, quoted

_MOST_SYMBOLS = 8


def _tex(value: float, bracket: bool = False) -> str:
    shown = number(float(value), 8)
    if shown[-1].isalpha():
        return rf"\text{{{shown}}}"
    shown = re.sub(r"e(-?\d+)", r"\\times 10^{\1}", shown)
    return f"({shown})" if bracket and (value < 0 or "times" in shown) else shown


def _matrix(rows: Iterable[Iterable[float]]) -> str:
    return r"\begin{bmatrix}" + r"\\".join(" & ".join(map(_tex, row)) for row in rows) + r"\end{bmatrix}"


def _lines(*lines: str) -> None:
    st.latex(r"\begin{aligned}" + r"\\[0.6em]".join(lines) + r"\end{aligned}")


def _rows(frame: pd.DataFrame, total: int) -> None:
    frame = frame.iloc[:, -_MOST_SYMBOLS - 4 :]
    st.html(f'<div class="lsq-compact">{markup.table(["line", *frame.columns], frame.itertuples(), 7)}</div>')
    if total > SHOWN_ROWS:
        text.caption(f"The first {SHOWN_ROWS} of {total:,} rows. The sums run over all of them.")


def least_squares_working(problem: Problem) -> None:
    coefficients, basis = least_squares(problem)[1], problem.basis
    feature = straight_line_feature(problem)
    if feature is None:
        _normal_equations(problem)
        return
    sums, total = line_sums(problem), problem.total_weight
    w, m = ("", "m") if problem.weights is None else ("w_i ", r"\sum w_i")
    text.say(
        f"Here x stands for {quoted(feature.label)} and y for {quoted(basis.target.label)}. There are m "
        f"= {len(problem.y):,} rows."
    )
    if basis.intercept:
        st.markdown("**1. The means**")
        _lines(
            *(
                rf"\bar {v} &= \frac{{\sum {w}{v}_i}}{{{m}}} = \frac{{{_tex(mean * total)}}}{{{_tex(total)}}} "
                rf"= {_tex(mean)}"
                for v, mean in (("x", sums.x_mean), ("y", sums.y_mean))
            )
        )
    st.markdown(f"**{1 + basis.intercept}. The sums**")
    _rows(sums.rows, len(problem.y))
    dx, dy = (r"(x_i - \bar x)", r"(y_i - \bar y)") if basis.intercept else ("x_i", "y_i")
    _lines(rf"S_{{xx}} &= \sum {w}{dx}^2 = {_tex(sums.xx)}", rf"S_{{xy}} &= \sum {w}{dx}{dy} = {_tex(sums.xy)}")
    st.markdown(f"**{2 + basis.intercept}. The line**")
    slope = (
        rf"\text{{slope}} &= \frac{{S_{{xy}}}}{{S_{{xx}}}} = \frac{{{_tex(sums.xy)}}}{{{_tex(sums.xx)}}} "
        rf"= {_tex(coefficients[-1])}"
    )
    intercept = (
        rf"\text{{intercept}} &= \bar y - \text{{slope}} \cdot \bar x = {_tex(sums.y_mean)} - "
        rf"{_tex(coefficients[-1], True)} \cdot {_tex(sums.x_mean, True)} = {_tex(coefficients[0])}"
    )
    _lines(slope, *[intercept] * basis.intercept)


def _normal_equations(problem: Problem) -> None:
    w = "" if problem.weights is None else "W"
    text.say(
        "X has a row for each row of data and a column for each term. Setting the gradient of the squared "
        "error to zero gives one equation for each coefficient."
    )
    st.latex(rf"(X^\top {w} X)\,\theta = X^\top {w} y")
    (products, targets), coefficients = normal_equations(problem), least_squares(problem)[1]
    size = min(problem.size, 20)
    if size <= 4:
        st.latex(rf"{_matrix(products)}\,\theta = {_matrix(targets[:, None])}")
    else:
        rows = ([name, *products[i, :size], targets[i]] for i, name in enumerate(problem.names[:size]))
        st.html(markup.table([f"Xᵀ{w}X", *problem.names[:size], f"Xᵀ{w}y"], rows, 8))
    st.html(markup.table(["term", "solution θ"], zip(problem.names, coefficients, strict=True), 10), width=420)
    cut = f" The first {size} terms are shown." if size < problem.size else ""
    text.caption(f"lsq solves the same problem by QR, because forming XᵀX loses twice as many digits.{cut}")


def descent_symbols(plan: Plan) -> None:
    space, basis = plan.objective.space, plan.objective.problem.basis
    first, lines = int(basis.intercept), []
    for j, term in enumerate(basis.terms[first:_MOST_SYMBOLS], 1):
        own = first + j - 1
        if not space.scaled:
            lines.append(f"x{j} stands for {quoted(term.name)}.")
            continue
        assert term.feature is not None
        feature, column, shift = basis.features[term.feature], term.name, space.means[own]
        spread = space.spreads[own] * feature.scale ** (term.power - 1)
        if term.power > 1:
            centred = f"({feature.name} − {number(feature.centre, 8)})"
            column = f"{centred}^{term.power}" if first else f"{feature.name} · {centred}^{term.power - 1}"
            shift *= feature.scale ** (term.power - 1)
        elif term.level is None and first:
            shift += feature.centre
        lines.append(f"z{j} is scaled: ({column} − {number(shift, 8)}) / {number(spread, 8)}.".replace("− -", "+ "))
    text.say(f"Here y stands for {quoted(basis.target.name)}. {' '.join(lines)}")


def step_working(plan: Plan, step: Step) -> None:
    objective, problem = plan.objective, plan.objective.problem
    first, letter = int(problem.basis.intercept), "z" if objective.space.scaled else "x"
    shown = [(j, j + 1 - first) for j in range(min(problem.size, _MOST_SYMBOLS))]  # position, subscript
    more = r" + \dots" if problem.size > _MOST_SYMBOLS else ""

    st.markdown("**1. Predictions and residuals**")
    symbols = " + ".join(rf"\theta_{k}" + (f" {letter}_{k}" if k else "") for _, k in shown)
    values = " + ".join(_tex(step.before[j], True) + (rf"\,{letter}_{k}" if k else "") for j, k in shown)
    st.latex(rf"\hat y = {symbols}{more} = {values}{more}")
    _rows(step.rows, step.row_count)

    st.markdown("**2. The cost**" + (" of this step's batch" if plan.batch_size else ""))
    m, half, w = step.row_count, objective.multiplier < 1, "" if problem.weights is None else "w_i "
    loss, slope = ("r_i^2", "r_i") if objective.is_squared else (r"\rho(r_i)", r"\rho'(r_i)")
    _loss_definition(plan)
    total = step.cost * m / objective.multiplier
    st.latex(
        rf"J = \frac{{1}}{{{'2m' if half else 'm'}}} \sum {w}{loss} = \frac{{{_tex(total)}}}{{{m * (1 + half)}}} "
        rf"= {_tex(step.cost)}"
    )

    st.markdown("**3. The gradient**")
    top, bottom = (2 - half, 1) if objective.is_squared else (1, 1 + half)
    _lines(
        *(
            rf"g_{k} &= \frac{{{top}}}{{{'2m' if bottom == 2 else 'm'}}} "
            rf"\sum {w}{slope}{f' {letter}_{{i{k}}}' if k else ''} = "
            rf"\frac{{{top}}}{{{bottom * m}}} \cdot {_tex(step.gradient[j] * bottom * m / top, True)} "
            rf"= {_tex(step.gradient[j])}"
            for j, k in shown
        )
    )

    st.markdown("**4. The update**, of every parameter at once")
    moves = _direction(plan, step, shown)
    _lines(
        *(
            rf"\theta_{k} &\leftarrow \theta_{k} - \alpha\,{moves}_{k} "
            rf"= {_tex(step.before[j])} - {_tex(step.rate, True)} "
            rf"\cdot {_tex(step.direction[j], True)} = {_tex(step.after[j])}"
            for j, k in shown
        )
    )


def _loss_definition(plan: Plan) -> None:
    loss = plan.objective.loss
    if isinstance(loss, Absolute):
        st.latex(r"\rho(r) = |r|, \quad \rho'(r) = \operatorname{sign} r")
    elif isinstance(loss, Huber):
        st.latex(rf"\rho(r) = r^2 \text{{ up to }} |r| = c = {_tex(loss.threshold)}, \text{{ then }} 2c|r| - c^2")
    elif isinstance(loss, Tukey):
        st.latex(
            rf"\rho(r) = \tfrac{{c^2}}{{3}}\big(1 - (1 - r^2/c^2)^3\big) \text{{ up to }} |r| = c "
            rf"= {_tex(loss.threshold)}, \text{{ then flat}}"
        )


def _direction(plan: Plan, step: Step, shown: list[tuple[int, int]]) -> str:
    """Show the optimizer's own sums, and return the symbol for what the rate multiplies."""
    if isinstance(plan.optimizer, Momentum):
        _lines(
            *(
                rf"v_{k} &\leftarrow {MOMENTUM}\,v_{k} + g_{k} = {MOMENTUM} "
                rf"\cdot {_tex(step.state_before[0][j], True)} + "
                rf"{_tex(step.gradient[j], True)} = {_tex(step.direction[j])}"
                for j, k in shown
            )
        )
        return "v"
    if isinstance(plan.optimizer, Adam):
        for j, k in shown:
            _lines(
                rf"u_{k} &\leftarrow {MOMENTUM}\,u_{k} + {1 - MOMENTUM:g}\,g_{k} = {_tex(step.state[0][j])}, \quad "
                rf"v_{k} \leftarrow {ADAM_MEMORY}\,v_{k} + {1 - ADAM_MEMORY:g}\,g_{k}^2 = {_tex(step.state[1][j])}",
                rf"d_{k} &= \frac{{u_{k} / (1 - {MOMENTUM}^t)}}{{\sqrt{{v_{k} / (1 - {ADAM_MEMORY}^t)}} + "
                rf"{_tex(plan.optimizer.epsilon)}}} = {_tex(step.direction[j])} \quad \text{{at step }} t",
            )
        return "d"
    return "g"
