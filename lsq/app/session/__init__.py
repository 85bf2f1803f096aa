"""A visitor's session holds their work, and what is computed from it."""
