"""How a run ends: few changes, tolerances and alternatives, the potential, and stopping."""
