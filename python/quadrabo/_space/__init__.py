"""Knobs, their units and grids, and the moves and settings that are legal."""
