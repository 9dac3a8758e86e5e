# Amplitude and period against gain: eq. 27 holds near onset, the describing function far beyond
# Run: neurosc compare-theory
model: ring
params: {N: 10, L: 1, alpha: 1.0}
initial: {u0: wave, K: 2}
sweep:
  beta: [1.002, 1.005, 1.01, 1.02, 1.04, 1.07, 1.1, 1.15, 1.2, 1.3, 1.4, 1.5, 1.65, 1.8, 2, 2.25, 2.5, 2.75, 3]
