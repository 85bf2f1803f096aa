"""OLS, worked through."""

import streamlit as st

from lsq.app.steps.typesetting import aligned, matrix, show_rows
from lsq.app.widgets import text
from lsq.model.linear_model import LinearModel
from lsq.present import markup
from lsq.solve.direct.ols import least_squares
from lsq.teach.worked_steps import line_sums, normal_equations
from lsq.wording import quoted, tex


def least_squares_working(model: LinearModel) -> None:
    coefficients, basis = least_squares(model)[1], model.basis
    feature = model.line_feature
    if feature is None or model.spec.ridge:
        _normal_equations(model)
        return
    sums, total = line_sums(model), model.total_weight
    w, m = ("", "m") if model.weights is None else ("w_i ", r"\sum w_i")
    text.paragraph(
        f"Here x stands for {quoted(feature.label)} and y for {quoted(basis.target.label)}. There are m "
        f"= {len(model.y):,} rows."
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
    show_rows(sums.rows, len(model.y))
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


def _normal_equations(model: LinearModel) -> None:
    w = "" if model.weights is None else "W"
    text.paragraph(
        "X has a row for each row of data and a column for each term. Setting the gradient of the squared "
        "error to zero gives one equation for each coefficient."
    )
    if ridge := model.spec.ridge:
        text.paragraph(f"Ridge adds A = {ridge:g} times each term's variance s² to the diagonal.")
    st.latex(rf"(X^\top {w} X{' + A s^2' if ridge else ''})\,\theta = X^\top {w} y")
    (products, targets), coefficients = normal_equations(model), least_squares(model)[1]
    size = min(model.size, 20)
    if size <= 4:
        st.latex(rf"{matrix(products)}\,\theta = {matrix(targets[:, None])}")
    else:
        rows = ([name, *products[i, :size], targets[i]] for i, name in enumerate(model.names[:size]))
        st.html(markup.table([f"Xᵀ{w}X", *model.names[:size], f"Xᵀ{w}y"], rows, 8))
    st.html(markup.table(["term", "solution θ"], zip(model.names, coefficients, strict=True), 10), width=420)
    cut = f" The first {size} terms are shown." if size < model.size else ""
    text.caption(f"lsq solves the same problem by QR, because forming XᵀX loses twice as many digits.{cut}")
