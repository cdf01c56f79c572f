# For tests: every cell runs, at a size at which the text's claims need not hold.
all:
  n: 40
  p: 8000
  width: 64
  runs: 3
  steps: 16
  slow_runs: 2
  slow_steps: 200
  large_n: 100
  large_steps: 8
  large_runs: 2
  fixed_steps: 5
  scale_runs: 2
data:
  dimensions: [10, 1e3, 1e6]
one-step:
  widths: [10, 30, 100]
  width_runs: 2
computation:
  small_p: 43
