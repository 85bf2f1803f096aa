"""These simulations measure how often the default 95% intervals hold the truth, and how often a slip is named."""

from functools import partial

from benchmarks.measuring import Rows
from tests.stats import simulations as sim


def row(name: str, shares: dict[str, float]) -> tuple[str, str, str, str]:
    return name, "; ".join(f"{what} {share:.1%}" for what, share in shares.items()), "", ""


def intervals(samples: int = 400) -> Rows:
    yield row("Michaelis-Menten", sim.michaelis_menten(samples, seed=1)[0])
    yield row("Dose-response", sim.dose_response(samples, seed=1)[0])
    cases = {
        "Groups of unequal scatter": sim.unequal_groups,
        "Shared plateaus": sim.shared_plateaus,
        "Errors in x": sim.errors_in_x,
        **{f"100 dated rows, correlation {rho}": sim.dated(rho) for rho in (0, 0.5, 0.9)},
        "100 of 200 days, correlation 0.9": sim.dated(0.9, kept=0.5),
        "30 dated rows, correlation 0.5": sim.dated(0.5, rows=30),
        **{f"{rows} independent dated rows": partial(sim.widening, rows=rows) for rows in (30, 100)},
        "Calibration": sim.calibrations,
    }
    for name, simulate in cases.items():
        yield row(name, sim.coverage(simulate, samples, seed=1))


def decimal_slips(samples: int = 400) -> Rows:
    for noise in (0.01, 0.02, 0.05):
        yield row(f"A line with {noise:.0%} noise", sim.coverage(partial(sim.slips, noise=noise), samples, seed=1))
    yield row(
        "Michaelis-Menten with 2% noise",
        sim.coverage(partial(sim.slips, curve="michaelis-menten"), samples // 4, seed=1),
    )
