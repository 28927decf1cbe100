"""Many jobs of one kind, on all cores or on a cluster."""
