"""Walks: the frames that a surveyor with a phone would film."""
