"""Screens of reactions, in which every knob is a choice."""
