"""Speed and memory, as ratios measured in one run. docs/speed.md gives the method."""
