"""Graph -> model inputs: encoding, propagation, structural signals."""
