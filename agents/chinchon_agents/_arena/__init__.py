"""Duels and leagues on paired deals, and their statistics."""
