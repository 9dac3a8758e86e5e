# Quasi-periodic or chaotic? Near alpha = 3, a mixture of this ring has a positive exponent
# Run: neurosc sweep
model: ring
params: {N: 40, L: 2, beta: 1.0}
initial: {u0: random}
run: {lyapunov: true, t_max: 2000}
sweep:
  alpha: {start: 2.7, stop: 3.4, step: 0.1}
