"""Turns a stream's detections into a register. Lengths in a picture are shares of its long side throughout."""
