"""OLS, worked through."""

import streamlit as st

from lsq.model.linear import LinearProblem
from lsq.solvers.exact import least_squares
from lsq.teach.working import line_sums, normal_equations
from lsq.ui import text
from lsq.ui.steps.latex import aligned, matrix, show_rows
from lsq.views import markup
from lsq.wording import quoted, tex


def least_squares_working(problem: LinearProblem) -> None:
    coefficients, basis = least_squares(problem)[1], problem.basis
    feature = problem.line_feature
    if feature is None or problem.model.ridge:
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
        aligned(
            *(
                rf"\bar {v} &= \frac{{\sum {w}{v}_i}}{{{m}}} = \frac{{{tex(mean * total)}}}{{{tex(total)}}} "
                rf"= {tex(mean)}"
                for v, mean in (("x", sums.x_mean), ("y", sums.y_mean))
            )
        )
    st.markdown(f"**{1 + basis.intercept}. The sums**")
    show_rows(sums.rows, len(problem.y))
    dx, dy = (r"(x_i - \bar x)", r"(y_i - \bar y)") if basis.intercept else ("x_i", "y_i")
    aligned(rf"S_{{xx}} &= \sum {w}{dx}^2 = {tex(sums.xx)}", rf"S_{{xy}} &= \sum {w}{dx}{dy} = {tex(sums.xy)}")
    st.markdown(f"**{2 + basis.intercept}. The line**")
    slope = (
        rf"\text{{slope}} &= \frac{{S_{{xy}}}}{{S_{{xx}}}} = \frac{{{tex(sums.xy)}}}{{{tex(sums.xx)}}} "
        rf"= {tex(coefficients[-1])}"
    )
    intercept = (
        rf"\text{{intercept}} &= \bar y - \text{{slope}} \cdot \bar x = {tex(sums.y_mean)} - "
        rf"{tex(coefficients[-1], True)} \cdot {tex(sums.x_mean, True)} = {tex(coefficients[0])}"
    )
    aligned(slope, *[intercept] * basis.intercept)


def _normal_equations(problem: LinearProblem) -> None:
    w = "" if problem.weights is None else "W"
    text.say(
        "X has a row for each row of data and a column for each term. Setting the gradient of the squared "
        "error to zero gives one equation for each coefficient."
    )
    if ridge := problem.model.ridge:
        text.say(f"Ridge adds A = {ridge:g} times each term's variance s² to the diagonal.")
    st.latex(rf"(X^\top {w} X{' + A s^2' if ridge else ''})\,\theta = X^\top {w} y")
    (products, targets), coefficients = normal_equations(problem), least_squares(problem)[1]
    size = min(problem.size, 20)
    if size <= 4:
        st.latex(rf"{matrix(products)}\,\theta = {matrix(targets[:, None])}")
    else:
        rows = ([name, *products[i, :size], targets[i]] for i, name in enumerate(problem.names[:size]))
        st.html(markup.table([f"Xᵀ{w}X", *problem.names[:size], f"Xᵀ{w}y"], rows, 8))
    st.html(markup.table(["term", "solution θ"], zip(problem.names, coefficients, strict=True), 10), width=420)
    cut = f" The first {size} terms are shown." if size < problem.size else ""
    text.caption(f"lsq solves the same problem by QR, because forming XᵀX loses twice as many digits.{cut}")
