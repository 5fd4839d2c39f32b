"""The one adapter to Blender. Only a worker process imports it."""
