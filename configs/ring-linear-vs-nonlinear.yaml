# From one start, the linear ring keeps every mode and the nonlinear ring picks one
# Run: neurosc compare-theory
model: ring
params: {N: 9, L: 1, alpha: 1.0, beta: 1.02}
initial: {u0: random, amplitude0: 0.01}
run:
  seed: 4
  t_end: 1500  # the linear ring never settles, so both stop at a fixed time
sweep:
  activation: [linear, tanh]
output: {traces: true}
