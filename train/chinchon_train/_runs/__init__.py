"""What every trainer shares: settings, the run folder, the loop and the export."""
