"""Bytes to a Table: layout, numbers, dates, and the built-in examples."""
