"""Reads users' 3D files. Only a child process may, since a broken file can crash a reader."""
