"""What makes a process a service, written once for all four."""
