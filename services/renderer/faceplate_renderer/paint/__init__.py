"""Colours, repeating patterns and printed pictures, all procedural."""
