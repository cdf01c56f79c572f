# The paper's own counts: 100 runs (20 where n = 2,000), and all 1,000 steps of Figure 5.
all:
  runs: 100
  slow_runs: 100
  scale_runs: 100
  large_runs: 20
  large_steps: 1000
one-step:
  width_runs: 100
