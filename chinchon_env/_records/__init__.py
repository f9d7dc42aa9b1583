"""Match records."""
