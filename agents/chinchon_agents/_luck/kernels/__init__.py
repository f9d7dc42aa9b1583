"""The frozen value of a position, and the luck that it measures. Any change to a result here is a new version."""
