"""Pieces of HTML that the pages and the report share. Every text is escaped here, and names no flag."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from lsq.base import InputError
from lsq.data.delimited import SEPARATORS
from lsq.data.table import Kind, Line, Role, Table
from lsq.messages import in_app, listing
from lsq.model.model import Model
from lsq.model.table_formulas import Mistake
from lsq.solve.fit import Fit
from lsq.stats.calibration import Calibration
from lsq.stats.derived_values import derived_values
from lsq.stats.findings import findings
from lsq.stats.groups import comparison_sentence, comparisons, group_fits
from lsq.stats.inference import Inference
from lsq.stats.prediction import Predictions
from lsq.stats.test_error import held_out
from lsq.teach.landscape import parameter_names
from lsq.wording import count, number, plus_minus, quoted, to_place

MOST_LISTED = 1_000
STYLE = Path(__file__).with_name("markup.css").read_text(encoding="utf-8")


def paragraph(text: str, kind: str = "text") -> str:
    return f'<p class="lsq-{kind}">{escape(in_app(text))}</p>'


def callout(tone: str, text: str | Exception, title: str = "") -> str:
    """`tone` is good, note, warning or error."""
    role = "alert" if tone == "error" else "status"
    lead = f"<strong>{escape(title)}</strong> " if title else ""
    return f'<div class="lsq-callout lsq-{tone}" role="{role}">{lead}{escape(in_app(text))}</div>'


def mistake(error: InputError) -> str:
    """With the place in the formula marked."""
    if not isinstance(error, Mistake):
        return callout("error", error, "Not used.")
    text = f"{error.text} "
    is_marked = [any(start <= i < max(end, start + 1) for start, end in error.spans) for i in range(len(text))]
    runs = groupby(zip(is_marked, text, strict=True), key=lambda pair: pair[0])
    pieces = ((marked, escape("".join(character for _, character in run))) for marked, run in runs)
    shown = "".join(f"<mark>{piece}</mark>" if marked else piece for marked, piece in pieces)
    return callout("error", error.cause, "Not used.").replace("<strong>", f"<pre>{shown}</pre><strong>", 1)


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
    # A long comment would push the names out of sight, so only its ends are shown.
    comments = [line.text.startswith("#") and line.role is Role.SKIPPED for line in lines]
    lines = [line for i, line in enumerate(lines) if i < 2 or not all(comments[i - 2 : i + 3])]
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
    if reading.series_lines:
        parts.append("turned")
    elif reading.sheet or reading.separator:
        parts.append(f"names on line {reading.header}" if reading.header else "no header")
    if data.options.missing:
        parts.append(f"missing codes {', '.join(data.options.missing)}")
    return f"{data.name}: {'; '.join(parts)}."


def _chance(p: float) -> str:
    return "< 0.0001" if p < 1e-4 else cell(p, 2)


def answer(inference: Inference) -> str:
    """Each coefficient and derived value ± its standard error, as it would be quoted."""
    model, fit = inference.model, inference.fit
    values = list(zip(_quoted_names(model), fit.estimates.tolist(), inference.std_errors.tolist(), strict=True))
    if model.spec.by:
        values = []
    elif model.spec.season:
        values = values[: int(model.spec.intercept) + model.spec.degree]
    values = values[::-1] if model.line_feature or model.spec.season else values[:8]
    values += [(one.name, one.value, one.std_error) for one in derived_values(inference)]
    tiles = "".join(f"<div><span>{escape(name)}</span><b>{plus_minus(*value)}</b></div>" for name, *value in values)
    legend = paragraph("Each ± is one standard error.", "caption") if np.any(inference.std_errors > 0) else ""
    return f'{_groups(inference)}<div class="lsq-answer">{tiles}</div>{legend}{_test_error(fit)}'


def coefficients(inference: Inference) -> str:
    """A descent is exact to 7 digits, and the other methods to more than anyone quotes."""
    fit, model = inference.fit, inference.model
    times = {feature.name for feature in model.features if feature.is_time} & set(model.names)
    units = dict(zip(model.names, _quoted_names(model), strict=True))
    names = [units[name] if name in times else name for name in fit.terms]
    errors = [
        "fixed" if place in model.fixed else cell(error, 3)
        for place, error in enumerate(fit.per_term(inference.std_errors))
    ]
    header = ["term" if model.is_linear else "parameter", "in the file's units", "standard error"]
    shown = table(header, zip(names, fit.coefficients, errors, strict=True), 7 if fit.plan else 10)
    return f'{_groups(inference)}<div class="lsq-narrow">{shown}</div>{_test_error(fit)}'


def _quoted_names(model: Model) -> list[str]:
    """A slope over time names its unit."""
    names = dict(zip(model.names, parameter_names(model), strict=True))
    for feature in model.features:
        if feature.is_time and model.is_linear:
            name = "slope" if model.axis is not None and model.spec.degree == 1 else feature.name
            unit = "" if model.target.log else model.target.column.unit
            names[feature.name] = f"{name} ({f'{unit} ' if unit else ''}per {feature.time_unit})"
    return [names[name] for name in model.names]


def _groups(inference: Inference) -> str:
    model, fits = inference.model, group_fits(inference)
    if not fits:
        return ""
    names = _quoted_names(model)[: len(fits[0].estimates)] if model.is_linear else fits[0].group.names
    rows = ([one.group.level, f"{one.group.rows:,}", *map(plus_minus, one.estimates, one.std_errors)] for one in fits)
    tests = [comparison_sentence(name, test, inference.level) for name, test in comparisons(inference.fit).items()]
    pooled = "The errors and the tests take the scatter to be the same at every level." if tests else ""
    untested = (
        "" if tests or len(fits) < 2 else "Testing whether they differ needs a least-squares fit with some scatter."
    )
    return (
        table([model.features[-1].name, "rows", *names], rows)
        + "".join(map(paragraph, tests))
        + paragraph(pooled or untested, "caption")
    )


def _test_error(fit: Fit) -> str:
    held = held_out(fit.model)
    if held is None:
        return ""
    training, test = number(fit.mse), number(held.error(fit.model, fit.solution))
    return paragraph(
        f"Mean squared error: {training} on the rows used, and {test} on {count(len(held.y), 'held-out row')}."
    )


def term_table(inference: Inference) -> str:
    error = "robust error (HC3)" if inference.is_sandwich else "standard error"
    header = [
        "term" if inference.model.is_linear else "parameter",
        "estimate",
        error,
        "t",
        "p",
        f"{inference.level * 100:g}% interval",
        "VIF",
    ]
    rows = [
        [term, cell(value, 7), cell(spread, 4), cell(t, 4), _chance(p), interval(low, high), cell(vif, 3)]
        for term, value, spread, t, p, low, high, vif in inference.terms().itertuples(index=False)
    ]
    margin = inference.t_quantile
    for one in derived_values(inference):
        bounds = interval(one.value - margin * one.std_error, one.value + margin * one.std_error)
        rows.append([one.name, cell(one.value, 7), cell(one.std_error, 4), "", "", bounds, ""])
    width = len(header) - (not inference.model.is_linear)
    return table(header[:width], (row[:width] for row in rows))


def interval(low: float, high: float) -> str:
    if not (math.isfinite(low) and math.isfinite(high)):
        return "–"
    # An interval converted back from a logarithm can have ends of very different sizes.
    width = min(high - low, low if low > 0 else math.inf)
    return f"{to_place(low, width, 3)}\u00a0to\u00a0{to_place(high, width, 3)}"


def r_squared_label(intercept: bool) -> str:
    return "R²" if intercept else "R² (uncentred)"


def model_table(inference: Inference) -> str:
    found, model = inference.overall(), inference.model
    values = {
        "rows used": f"{len(model.y):,}",
        r_squared_label(model.spec.intercept): cell(found["r_squared"], 6),
        "adjusted R²": cell(found["adjusted_r_squared"], 6),
        "residual SD": found["residual_sd"],
        "F": found["f"],
        "p of F": _chance(found["f_p"]),
        "AIC": found["aic"],
        "leave-one-out MSE": found["leave_one_out_mse"],
    }
    if inference.has_sds:
        values["χ²"], values["reduced χ²"] = inference.chi_squared
    known = {name: value for name, value in values.items() if cell(value) != "–"}
    return table(list(known), [list(known.values())])


def findings_list(inference: Inference) -> str:
    looked = findings(inference.fit)
    shown = "".join(callout("warning", f"{f.what} {f.advice}", f"{f.kind.capitalize()}.") for f in looked.found)
    if inference.fit.why_no_errors:
        return shown + callout("note", "The residuals were not tested: the tests need a run that has standard errors.")
    if inference.degrees_of_freedom < 3:
        return shown + callout("note", "There are too few rows beyond the coefficients to check the fit against.")
    if not inference.variance:
        return shown + callout("note", "The fit is exact, so there are no residuals to check.")
    return shown or callout("good", f"No sign of {listing(looked.cleared, either=True)}.")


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
    notes, shared = set(predictions.results["note"]), ""
    if len(notes) <= 1 and predictions.results["fit"].notna().all():
        header, rows = header[:-1], [row[:-1] for row in rows]
        if note := "".join(notes):
            shared = paragraph(f"{'Every row' if len(rows) > 1 else 'This'} is an {note}.", "caption")
    return table(header, rows, numeric=False) + shared + only_the_first(len(predictions.results))


def calibration_table(inference: Inference, found: Sequence[Calibration]) -> str:
    column = inference.model.features[0].column

    def row(one: Calibration) -> list[object]:
        estimate, *ends = (column.spelled(x) if math.isfinite(x) else "–" for x in (one.estimate, one.lower, one.upper))
        bounds = "–" if ends == ["–", "–"] else "\u00a0to\u00a0".join(ends)
        if column.kind is Kind.NUMBER and one.upper > one.lower:
            estimate, bounds = to_place(one.estimate, one.upper - one.lower, 3), interval(one.lower, one.upper)
        dilution = [one.sample.dilution] if is_diluted else []
        return [one.sample.name, listing(map(cell, one.sample.readings), 4), *dilution, estimate, bounds, one.note]

    is_diluted = any(one.sample.dilution != 1 for one in found)
    given = ["sample", "readings", *(["dilution"] if is_diluted else [])]
    header = [*given, column.label, f"{inference.level * 100:g}% interval", "note"]
    return table(header, map(row, found), numeric=False)
