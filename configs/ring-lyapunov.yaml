# Are the mixtures of N = 11, L = 2 quasi-periodic or chaotic? The Lyapunov exponent tells.
# Run: neurosc sweep
model: ring
params: {N: 11, L: 2, alpha: 1.2}
initial: {u0: wave, K: 3, jitter: 1e-3}
run: {lyapunov: true, t_max: 5000}
sweep:
  beta: {start: 0.86, stop: 1.3, step: 0.02}
