"""The labeler service: image sets, datasets and batches."""
