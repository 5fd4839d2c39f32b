"""The built-in rooms: their shell, furniture and clutter."""
