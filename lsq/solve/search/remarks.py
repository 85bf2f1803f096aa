"""A diagnosis in words."""

from lsq.messages import listing
from lsq.solve.search.diagnosis import Convergence, Diagnosis
from lsq.solve.search.group_diagnosis import GroupDiagnosis
from lsq.wording import quoted

_REMARKS = {
    Convergence.LOOSE: "The data barely determine {names}: their terms nearly cancel. A simpler curve may fit as well.",
    Convergence.INSEPARABLE: (
        "The data cannot tell {names} apart: other values draw exactly the same curve. "
        "Fix one, or simplify the formula."
    ),
    Convergence.RUNAWAY: (
        "No finite minimum was found: the fit keeps improving with {names} running off to infinity or to zero. "
        "Try another start, a bound or another curve."
    ),
    Convergence.OVERFLOW: (
        "The fit needs {names} beyond the range of floating-point numbers. "
        "If x is far from zero, measure it from its first value, as in x - 2000. Otherwise try another curve."
    ),
    Convergence.UNFINISHED: "The fit stopped before it reached a minimum.",
}
_UNDETERMINED = "The data say nothing about {names}: other values draw exactly the same curve. Fix it, or remove it."


def remarks(diagnosis: Diagnosis | GroupDiagnosis) -> list[str]:
    """Nothing, if the fit has converged inside its bounds."""
    if isinstance(diagnosis, GroupDiagnosis) and diagnosis.refusal:
        return [diagnosis.refusal]
    said = []
    if diagnosis.outcome is not Convergence.CONVERGED:
        alone = diagnosis.outcome is Convergence.INSEPARABLE and len(diagnosis.names) == 1
        template = _UNDETERMINED if alone else _REMARKS[diagnosis.outcome]
        said.append(template.format(names=listing(map(quoted, diagnosis.names))))
    for name in diagnosis.on_bound:
        said.append(f"{quoted(name)} sits on a bound, so it has no error, and the other errors treat it as fixed.")
    return said
