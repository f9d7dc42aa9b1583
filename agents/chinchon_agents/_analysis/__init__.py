"""What a position or a match was worth."""
