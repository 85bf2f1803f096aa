"""Files to hand in: tables, a report and a script."""
