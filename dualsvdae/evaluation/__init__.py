"""Baselines, ablations, and the protocols under which methods are measured against true labels."""
