"""Gradient descent. The loop itself is in descend.py."""
