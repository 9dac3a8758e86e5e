# A changed ring: units that clip, in place of tanh
# Run: neurosc sweep
model: ring
equations: |
  x[i] = clip(beta*u[i], -1, 1)
params: {N: 10, alpha: 1.0}
sweep:
  K: [1, 2]
  beta: {start: 1.05, stop: 2, step: 0.05}
