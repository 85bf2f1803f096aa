"""The Steps page. Formulas use symbols only; the users' names stay in plain text."""
