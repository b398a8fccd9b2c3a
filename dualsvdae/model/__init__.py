"""Encoders, decoders, hyperspheres, loss and training loop, in the order of the paper."""
