"""Pieces of HTML that the pages and the report share. Every text is escaped here, and names no flag."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd

from lsq.data.delimited import SEPARATORS
from lsq.data.table import Kind, Line, Table
from lsq.settings import in_app
from lsq.stats.calibration import Calibration
from lsq.stats.findings import findings
from lsq.stats.inference import Inference
from lsq.stats.prediction import Predictions
from lsq.wording import count, listing, number, plus_minus, quoted, to_place

MOST_LISTED = 1_000
STYLE = Path(__file__).with_name("markup.css").read_text(encoding="utf-8")


def paragraph(text: str, kind: str = "text") -> str:
    return f'<p class="lsq-{kind}">{escape(in_app(text))}</p>'


def callout(tone: str, text: str | Exception, title: str = "") -> str:
    """`tone` is good, note, warning or error."""
    role = "alert" if tone == "error" else "status"
    lead = f"<strong>{escape(title)}</strong> " if title else ""
    return f'<div class="lsq-callout lsq-{tone}" role="{role}">{lead}{escape(in_app(text))}</div>'


def cell(value: object, digits: int = 5) -> str:
    if isinstance(value, float):
        return number(value, digits) if math.isfinite(value) else "–"
    return "–" if value is None else str(value)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 5, numeric: bool = True) -> str:
    head = "".join(f'<th scope="col">{escape(name)}</th>' for name in header)
    body = "".join(f"<tr>{''.join(f'<td>{escape(cell(v, digits))}</td>' for v in row)}</tr>" for row in rows)
    kind = "lsq-table lsq-numeric" if numeric else "lsq-table"
    return f'<div class="{kind}" tabindex="0"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def file_lines(lines: Sequence[Line]) -> str:
    """The file's own lines, each marked with what it was taken for."""
    rows = []
    for before, line in zip((None, *lines), lines, strict=False):
        if before and line.number > before.number + 1:
            rows.append("<tr><td>⋮</td><td></td><td></td></tr>")
        role, text = line.role or "", escape(line.text.replace("\t", " ⇥ "))
        rows.append(f'<tr class="lsq-{role}"><td>{line.number}</td><td>{role}</td><td>{text}</td></tr>')
    return f'<div class="lsq-table lsq-lines" tabindex="0" data-testid="lsq-lines"><table>{"".join(rows)}</table></div>'


def reading_summary(data: Table) -> str:
    reading = data.reading
    parts = [f"{count(len(data), 'row')} and {count(len(data.columns), 'column')}"]
    if reading.sheet:
        parts.append(f"sheet {quoted(reading.sheet)}")
    if reading.separator:
        name = next((name for name, mark in SEPARATORS.items() if mark == reading.separator), quoted(reading.separator))
        parts += [
            f"{name}-separated",
            f"encoding {reading.encoding}",
            f"decimal {'comma' if reading.decimal == ',' else 'point'}",
        ]
    if reading.sheet or reading.separator:
        parts.append(f"names on line {reading.header}" if reading.header else "no header")
    if data.options.missing:
        parts.append(f"missing codes {', '.join(data.options.missing)}")
    return f"{data.name}: {'; '.join(parts)}."


def _chance(p: float) -> str:
    return "< 0.0001" if p < 1e-4 else cell(p, 2)


def answer(inference: Inference) -> str:
    """Each coefficient ± its standard error, as it would be quoted."""
    basis, terms = inference.problem.basis, inference.terms().dropna(subset="estimate")
    is_line = basis.line_feature is not None
    tiles = []
    for term, (_, row) in zip(basis.terms[:6], terms.iterrows(), strict=False):
        name = "slope" if is_line and term.power else term.name
        tiles.append(f"<div><span>{escape(name)}</span><b>{plus_minus(row['estimate'], row['std_error'])}</b></div>")
    legend = paragraph("Each ± is one standard error.", "caption") if np.any(inference.std_errors > 0) else ""
    return f'<div class="lsq-answer">{"".join(reversed(tiles) if is_line else tiles)}</div>{legend}'


def term_table(inference: Inference) -> str:
    error = "robust error (HC3)" if inference.is_sandwich else "standard error"
    header = ["term", "estimate", error, "t", "p", f"{inference.level * 100:g}% interval", "VIF"]
    rows = [
        [term, cell(value, 7), cell(spread, 4), cell(t, 4), _chance(p), interval(low, high), cell(vif, 3)]
        for term, value, spread, t, p, low, high, vif in inference.terms().itertuples(index=False)
    ]
    return table(header, rows)


def interval(low: float, high: float) -> str:
    if not (math.isfinite(low) and math.isfinite(high)):
        return "–"
    # An interval converted back from a logarithm can have ends of very different sizes.
    width = min(high - low, low if low > 0 else math.inf)
    return f"{to_place(low, width, 3)}\u00a0to\u00a0{to_place(high, width, 3)}"


def r_squared_label(intercept: bool) -> str:
    return "R²" if intercept else "R² (uncentred)"


def model_table(inference: Inference) -> str:
    found, problem = inference.model(), inference.problem
    values = {
        "rows used": f"{len(problem.y):,}",
        r_squared_label(problem.basis.intercept): cell(found["r_squared"], 6),
        "adjusted R²": cell(found["adjusted_r_squared"], 6),
        "residual SD": found["residual_sd"],
        "F": found["f"],
        "p of F": _chance(found["f_p"]),
        "AIC": found["aic"],
        "leave-one-out MSE": found["leave_one_out_mse"],
    }
    return table(list(values), [list(values.values())])


def findings_list(inference: Inference) -> str:
    looked = findings(inference.fit)
    shown = "".join(callout("warning", f"{f.what} {f.advice}", f"{f.kind.capitalize()}.") for f in looked.found)
    if inference.fit.why_no_errors:
        return shown + callout("note", "The residuals were not tested: the tests need a run that has standard errors.")
    if inference.degrees_of_freedom < 3:
        return shown + callout("note", "There are too few rows beyond the coefficients to check the fit against.")
    if not inference.variance:
        return shown + callout("note", "The fit is exact, so there are no residuals to check.")
    return shown or callout("good", f"No sign of {listing(looked.cleared, conjunction='or')}.")


def only_the_first(total: int) -> str:
    return paragraph(f"The first {MOST_LISTED:,} of {total:,}.", "caption") if total > MOST_LISTED else ""


def prediction_table(predictions: Predictions, level: float) -> str:
    inputs, share = predictions.inputs.iloc[:MOST_LISTED, :8], f"{level * 100:g}%"
    rows = [
        [
            *(None if pd.isna(value) else cell(value, 7).removesuffix(" 00:00:00") for value in given),
            cell(row.fit, 6),
            interval(row.mean_lower, row.mean_upper),
            interval(row.lower, row.upper),
            row.note,
        ]
        for given, row in zip(inputs.to_numpy(object), predictions.results.itertuples(), strict=False)
    ]
    header = [*inputs.columns, "prediction", f"{share} confidence", f"{share} prediction", "note"]
    return table(header, rows, numeric=False) + only_the_first(len(predictions.results))


def calibration_result(inference: Inference, readings: Sequence[float], found: Calibration) -> str:
    if not math.isfinite(found.estimate):
        return callout("warning", found.note)
    basis = inference.problem.basis
    column = basis.features[0].column
    text = f"From {count(len(readings), 'reading')} of {basis.target.column.label}: {listing(map(cell, readings), 12)}."
    estimate = column.spelled(found.estimate)
    if math.isfinite(found.lower) and math.isfinite(found.upper):
        bounds = f"{column.spelled(found.lower)} to {column.spelled(found.upper)}"
        if column.kind is Kind.NUMBER:
            estimate, bounds = (
                to_place(found.estimate, found.upper - found.lower, 3),
                interval(found.lower, found.upper),
            )
        text = f"{inference.level * 100:g}% interval: {bounds}. {text}"
    return callout("warning" if found.note else "good", f"{text} {found.note}", f"{column.label} = {estimate}.")
