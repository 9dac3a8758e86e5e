# Where a wave exists and where it is stable, over self-connection and gain
# Run: neurosc orbits
model: ring
params: {N: 10, L: 1}
initial: {K: 1}
sweep:
  beta: {start: 0.3, stop: 1.0, step: 0.05}
  alpha: {start: 0.8, stop: 6, step: 0.1}  # bifurcations are located along the longest axis
