# Noise slows a wave and blurs it, until no mode lasts
# Run: neurosc sweep
model: ring
params: {N: 10, L: 1, alpha: 1.0, beta: 1.5}
initial: {u0: wave, K: 2}
run: {seed: 1}
sweep:
  noise: {start: 0, stop: 0.26, step: 0.02}
