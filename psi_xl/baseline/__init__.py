"""Which columns are monitored, and their bins."""
