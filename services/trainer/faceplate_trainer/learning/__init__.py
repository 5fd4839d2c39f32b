"""What runs in the training processes. Only this package imports torch, so the service starts quickly."""
