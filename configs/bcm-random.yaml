# One pattern drawn for each iteration: the threshold's spread against its memory
# Run: neurosc compare-theory
model: bcm
params:
  patterns: [[1, 0], [0, 1]]
  presentation: random
  rule: theta_first
sweep:
  memory:  # tau * eta stays 0.01, so learning is slow
    zip:
      tau: [5, 10, 20, 50, 100]
      eta: [2e-3, 1e-3, 5e-4, 2e-4, 1e-4]
