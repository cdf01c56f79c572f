# For tests: every cell runs, at a size at which the text's claims need not hold.
all:
  n: 40
  p: 8000
  width: 64
  runs: 3
  steps: 16
  slow_runs: 2
  slow_steps: 200
