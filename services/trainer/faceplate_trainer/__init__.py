"""The trainer service: networks, training, evaluation, export and promotion."""
