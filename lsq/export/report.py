"""One HTML file that holds everything, and opens offline."""

from collections.abc import Sequence
from html import escape

from plotly.offline import get_plotlyjs

from lsq.model.spec import Model, Weighting
from lsq.solvers.descent import Descent
from lsq.solvers.exact import Ols
from lsq.solvers.recursive import Recursive
from lsq.solvers.result import Fit
from lsq.stats.calibration import Calibration
from lsq.stats.findings import findings
from lsq.stats.inference import Inference, whose_statistics
from lsq.stats.prediction import Predictions
from lsq.views import markup
from lsq.views.diagnostics import residual_charts
from lsq.views.fitted import bands_chart
from lsq.views.style import CONFIG, Figure
from lsq.wording import listing, number, quoted

_PAGE_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2733; background: #fff; max-width: 60rem;
  margin: 2rem auto; padding: 0 1rem; }
h1 { overflow-wrap: anywhere; line-height: 1.2; }
h2 { margin: 2rem 0 0; }
section { display: grid; gap: 0.8rem; grid-template-columns: minmax(0, 1fr); }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(17rem, 1fr)); gap: 1rem; }
"""


def report(
    fit: Fit,
    inference: Inference,
    predictions: Predictions | None = None,
    calibration: tuple[Sequence[float], Calibration] | None = None,
) -> str:
    problem, model = fit.problem, fit.problem.model
    exact = Ols().solve(problem)
    caveat = [markup.callout("warning", f"{whose_statistics(fit)} This run gave {fit.equation}.")] if fit.caveat else []
    sections = {
        "Result": [
            *caveat,
            markup.paragraph(exact.equation),
            markup.answer(inference),
            markup.paragraph("Each ± is one standard error.", "caption"),
            _chart(bands_chart(inference, predictions)),
            markup.term_table(inference),
            markup.model_table(inference),
        ],
        "Findings": [
            markup.findings_list(inference, findings(problem)),
            f'<div class="charts">{"".join(map(_chart, residual_charts(problem).values()))}</div>',
        ],
        "Predictions": [
            markup.prediction_table(predictions, inference.level),
            *map(markup.paragraph, predictions.notes),
        ]
        if predictions
        else [],
        "Calibration": [markup.calibration_result(inference, *calibration)] if calibration else [],
        "Model": [markup.paragraph(text) for text in (_model(model), _method(fit), *fit.notes)],
        "How the data was read": [
            markup.paragraph(markup.reading_summary(problem.rows.table)),
            markup.table(["line left out", "reason"], problem.rows.left_out(markup.MOST_LISTED), numeric=False)
            + markup.only_the_first(problem.rows.left_out_count)
            if problem.rows.left_out_count
            else markup.paragraph("No row was left out."),
        ],
    }
    title = escape(f"{model.target} against {listing(model.features)}")
    body = "".join(f"<section><h2>{name}</h2>{''.join(parts)}</section>" for name, parts in sections.items() if parts)
    policy = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}"><title>{title}</title>'
        f"<style>{_PAGE_STYLE}{markup.STYLE}</style><script>{get_plotlyjs()}</script></head>"
        f"<body><h1>{title}</h1>{body}</body></html>"
    )


def _chart(chart: Figure) -> str:
    html: str = chart.update_layout(template="plotly_white").to_html(CONFIG, include_plotlyjs=False, full_html=False)
    return html


def _model(model: Model) -> str:
    parts = [f"Target {quoted(model.target)}", f"features {listing(map(quoted, model.features), 500)}"]
    parts.append("with an intercept" if model.intercept else "through the origin")
    if model.degree > 1:
        parts.append(f"degree {model.degree}")
    if model.logged:
        parts.append(f"natural logarithm of {listing(map(quoted, model.logged), 500)}")
    if model.weights:
        form = {Weighting.COLUMN: "{}", Weighting.INVERSE: "1/{}"}.get(model.weighting, "1/{}²")
        parts.append(f"weights {form.format(quoted(model.weights))}")
    return "; ".join(parts) + "."


def _method(fit: Fit) -> str:
    solver = fit.solver
    if isinstance(solver, Descent):
        batches = f"batches of {solver.batch_size} (seed {solver.seed})" if solver.batch_size else "all rows each step"
        return (
            f"Method: gradient descent ({solver.optimizer}), {solver.loss.label} loss, cost {solver.cost}, "
            f"rate {number(solver.rate)}, {batches}, {'scaled' if solver.scale else 'raw'} features."
        )
    if isinstance(solver, Recursive):
        return f"Method: recursive least squares, forgetting factor {solver.forgetting:g}."
    return "Method: " + ("least squares by QR." if isinstance(solver, Ols) else "scikit-learn's LinearRegression.")
