"""The benchmark cases, defined once for asv and for the run beside the peers."""
