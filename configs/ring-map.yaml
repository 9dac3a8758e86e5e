# What a random start reaches, over self-connection and gain
# Run: neurosc sweep
model: ring
params: {N: 7, L: 1}
initial: {u0: random, amplitude0: 0.1}
sweep:
  alpha: {start: 0.5, stop: 4, step: 0.1}
  beta: {start: 0.15, stop: 2.05, step: 0.1}
