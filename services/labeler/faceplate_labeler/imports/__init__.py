"""Turns uploaded photos and their labels into an image set."""
