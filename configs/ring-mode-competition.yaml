# Modes compete from a random start, and the averaged equations predict the winner
# Run: neurosc compare-theory
model: ring
params: {N: 9, L: 1, alpha: 1.0, beta: 1.01}
initial: {u0: random, amplitude0: 0.1}
run:
  seed: 4  # try others, or --set "seed={start: 0, stop: 99}"
