# The exact cycle against alpha, far past what a simulation can wait for
# Run: neurosc orbits
model: bcm
params: {tau: 1}
sweep:
  alpha: {start: 0.9, stop: 3.2, step: 0.02}
