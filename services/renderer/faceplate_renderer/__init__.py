"""Plans rooms as plain data, photographs them in Blender, and stores each frame with its ground truth."""
