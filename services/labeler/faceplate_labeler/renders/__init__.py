"""Turns renders into an image set."""
