"""Small files as instruments and spreadsheets write them, each with its right answer."""

import json
from pathlib import Path

import pytest

from tests.helpers import fit_json, run_command

FOLDER = Path(__file__).parents[1] / "cases" / "reading"


@pytest.mark.parametrize("case", json.loads((FOLDER / "expected.json").read_bytes()), ids=lambda case: case["file"])
def test_the_right_answer(case):
    arguments = [FOLDER / case["file"], *(FOLDER / a if a.endswith(".csv") else a for a in case["args"])]
    if case.get("refused"):
        code, out, err = run_command("fit", *arguments)
        assert (code, out, err.count("\n")) == (2, "", 1)
        assert case["refused"] in err
        return
    result = fit_json(*arguments)
    for key in {"rows_used", "terms"} & case.keys():
        assert result[key] == case[key]
    if "predicted" in case:
        assert [row["fit"] for row in result["predictions"]] == pytest.approx(case["predicted"], rel=1e-10)
    else:
        assert result["coefficients"] == pytest.approx(case["coefficients"], rel=1e-10)
