"""One HTML file that holds everything, and opens offline."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from html import escape

from plotly.offline import get_plotlyjs

from lsq.base import InputError
from lsq.messages import listing
from lsq.model.curve_model import as_curve
from lsq.model.model import Model
from lsq.present import markup
from lsq.present.charts.diagnostic_charts import residual_charts
from lsq.present.charts.style import CONFIG, Figure
from lsq.present.files.figure import figure
from lsq.present.files.page import Page, page
from lsq.project.presentation import Chart, Presentation
from lsq.settings import Settings
from lsq.solve.fit import Fit
from lsq.stats.calibration import Calibration
from lsq.stats.inference import Inference
from lsq.stats.prediction import Predictions
from lsq.wording import quoted

_PLAIN = Presentation()
_PAGE_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2733; background: #fff; max-width: 60rem;
  margin: 2rem auto; padding: 0 1rem; }
h1 { overflow-wrap: anywhere; line-height: 1.2; }
img { width: 100%; max-width: 46rem; }
h2 { margin: 2rem 0 0; }
section { display: grid; gap: 0.8rem; grid-template-columns: minmax(0, 1fr); }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(17rem, 1fr)); gap: 1rem; }
"""


def report(
    inference: Inference,
    predictions: Predictions | None = None,
    calibrations: Sequence[Calibration] = (),
    style: Presentation = _PLAIN,
) -> Page:
    fit, model, spec = inference.fit, inference.model, inference.model.spec

    def picture(chart: Chart) -> str:
        try:
            drawn = figure(inference, replace(style, chart=chart), "svg", predictions)
        except InputError as error:
            return markup.callout("warning", error)
        return f'<img alt="The {chart}" src="data:image/svg+xml;base64,{base64.b64encode(drawn).decode()}">'

    sections = {
        "Result": [
            *(markup.callout("warning" if fit.why_no_errors else "note", note) for note in inference.notes),
            markup.paragraph(fit.equation),
            markup.answer(inference),
            picture(Chart.FIT),
            markup.term_table(inference),
            markup.model_table(inference),
        ],
        "The run": [markup.paragraph(str(fit.verdict)), *map(picture, list(Chart)[1:])] if fit.trace else [],
        "Findings": [
            markup.findings_list(inference),
            f'<div class="charts">{"".join(map(_chart, residual_charts(fit).values()))}</div>',
        ],
        "Predictions": [
            markup.prediction_table(predictions, inference.level),
            *map(markup.paragraph, predictions.notes),
        ]
        if predictions
        else [],
        "Calibration": [markup.calibration_table(inference, calibrations)] if calibrations else [],
        "Model": [markup.paragraph(text) for text in (_model(model), _method(fit), *fit.notes)],
        "How the data was read": [
            markup.paragraph(markup.reading_summary(model.rows.table)),
            markup.table(["line left out", "reason"], model.rows.left_out(markup.MOST_LISTED), numeric=False)
            + markup.only_the_first(model.rows.left_out_count)
            if model.rows.left_out_count
            else markup.paragraph("No row was left out."),
        ],
    }
    title = style.heading or f"{spec.target} against {listing(spec.features)}"
    body = "".join(f"<section><h2>{name}</h2>{''.join(parts)}</section>" for name, parts in sections.items() if parts)
    return page(title, _PAGE_STYLE + markup.STYLE, f"<script>{get_plotlyjs()}</script><h1>{escape(title)}</h1>{body}")


def _chart(chart: Figure) -> str:
    html: str = chart.update_layout(template="plotly_white").to_html(CONFIG, include_plotlyjs=False, full_html=False)
    return html


def _model(model: Model) -> str:
    spec = model.spec
    parts = [f"Target {quoted(spec.target)}", f"features {listing(map(quoted, spec.features), 500)}"]
    if model.is_linear:
        parts.append("with an intercept" if spec.intercept else "through the origin")
    else:
        parts.append(f"the curve {as_curve(model).curve.formula.text}")
    if spec.degree > 1:
        parts.append(f"degree {spec.degree}")
    if spec.logged:
        parts.append(f"natural logarithm of {listing(map(quoted, spec.logged), 500)}")
    if spec.weights:
        form = {1: "{}", -1: "1/{}", -2: "1/{}²"}[spec.weighting.power]
        parts.append(f"weights {form.format(quoted(spec.weights))}")
    worded = {"target", "features", "intercept", "degree", "logged", "weights", "weighting", "excluded", "curve"}
    parts += [
        f"{own.label}: {_spelled(value)}"
        for own, value in spec.values()
        if own.name not in worded and value != own.default
    ]
    return "; ".join(parts) + "."


def _method(fit: Fit) -> str:
    """With every one of its settings, and for a descent the rate and the steps that it came to."""
    chosen = fit.solver.values() if isinstance(fit.solver, Settings) else []
    chosen = [
        (own, value)
        for own, value in chosen
        if own.name != "beta" or (fit.plan and hasattr(fit.plan.optimizer, "beta"))
    ]
    ran = {"rate": fit.rate, "steps": fit.descent[1].steps[-1], "decay": fit.plan.decay < 1} if fit.plan else {}
    parts = [f"{own.label}: {_spelled(ran.get(own.name, value))}" for own, value in chosen]
    return "; ".join([f"Method: {fit.solver.label}", *parts]) + "."


def _spelled(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(markup.cell(item, 7) for item in value)
    if isinstance(value, bool):
        return "on" if value else "off"
    return "default" if value is None else markup.cell(value, 9)
