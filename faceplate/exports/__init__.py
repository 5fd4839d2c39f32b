"""Writes image sets and datasets in other tools' formats, from the batches that the labeler streams."""
