# N = 11, L = 2: averaging calls the K = 3 wave stable, but resonant modes overthrow it
# Run: neurosc compare-theory
model: ring
params: {N: 11, L: 2}
initial: {u0: wave, K: 3, jitter: 1e-4}
sweep:
  case:  # just above onset another wave takes over; further up a mixture persists
    zip:
      alpha: [1.0, 1.2]
      beta: [1.01, 0.9166667]
output: {traces: true}
