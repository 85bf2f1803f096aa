"""From a Fit to its errors, predictions, calibration and findings."""
