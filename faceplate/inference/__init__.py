"""Photo in, boxes out. The trainer scores with the same code that the detector serves with."""
