"""Small files as instruments and spreadsheets write them, each with its right answer."""

import json
from pathlib import Path

import pytest

from tests.helpers import fit_json, run_command

FOLDERS = [Path(__file__).parents[1] / "cases" / name for name in ("reading", "layouts")]
CASES = [
    pytest.param(folder, case, id=case["file"])
    for folder in FOLDERS
    for case in json.loads((folder / "expected.json").read_bytes())
]


@pytest.mark.parametrize(("folder", "case"), CASES)
def test_the_right_answer(folder, case):
    arguments = [folder / case["file"], *(folder / a if a.endswith(".csv") else a for a in case["args"])]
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
    for key in {"coefficients", "mse"} & case.keys():
        assert result[key] == pytest.approx(case[key], rel=1e-10)
