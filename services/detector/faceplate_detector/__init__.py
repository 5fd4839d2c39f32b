"""The detector service: photos and streams in, fixtures out."""
