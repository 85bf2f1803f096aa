"""Check my numbers: a student's loop is replayed, right and with each usual slip."""
