name: beamline
description: A simulated line with three magnets, a noisy screen and a loss monitor
version: "1"
