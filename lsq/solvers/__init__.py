"""Each solver is a dataclass of settings with solve(problem) -> Fit."""
