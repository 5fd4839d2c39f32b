"""Vendors' objects, made ready to mount."""
