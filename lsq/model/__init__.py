"""A Table and a Model make a Problem; solvers turn that into a Fit."""
