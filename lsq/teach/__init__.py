"""From a Fit to what explains it: the surface, every rate, fixes, worked steps, slips and races."""
