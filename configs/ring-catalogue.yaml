# Every wave of one ring: eq. 6 counts seven, but some do not travel and some are unstable
# Run: neurosc orbits
model: ring
params: {N: 15, L: 3, alpha: 1.2, beta: 1.0}
sweep:
  K: {start: 1, stop: 7}
