# Which state wins how often from small random starts, and how often eq. 25 names it
# Run: neurosc compare-theory
model: ring
params: {N: 7, L: 1, alpha: 1.2}
initial: {u0: random}
sweep:
  beta: [0.85, 1.0, 1.15, 1.3, 1.45, 1.6]
  seed: {start: 1, stop: 200}  # a sweep over seed counts the basins
