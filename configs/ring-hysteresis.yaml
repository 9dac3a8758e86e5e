# Going up in gain, wave 4 gives way to wave 3; going down again, wave 3 stays
# Run: neurosc sweep
model: ring
params: {N: 13, L: 2, alpha: 1.2}
initial: {u0: wave, K: 4, jitter: 1e-3}  # the jitter is added to each carried start too
run: {carry: beta}  # each run starts where the last one ended
sweep:
  beta: [0.84, 0.87, 0.9, 0.93, 0.96, 0.99, 1.02, 1.05, 1.02, 0.99, 0.96, 0.93, 0.9, 0.87, 0.84]
