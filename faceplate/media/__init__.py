"""Photos, raw frames and videos as upright RGB arrays."""
