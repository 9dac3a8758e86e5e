# Periodic or chaotic? Near alpha = 3, a mixture of this ring has a positive exponent
# Run: neurosc sweep
model: ring
params: {N: 40, L: 2, beta: 1.0}
initial: {u0: random}
run: {t_max: 8000}
sweep:
  alpha: {start: 2.9, stop: 3.4, step: 0.1}
