"""The estimator, and what it gives: scores, flags, reasons and groups."""
