"""The solvers that use a linear model's QR factor, and take no steps."""
