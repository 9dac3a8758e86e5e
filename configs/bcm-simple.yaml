# The slides' simple oscillation, omega = 1/tau = eta d^2, which exists only at alpha = 1
# Run: neurosc compare-theory
model: bcm
params:
  tau: 1000   # memory of the threshold
  d: 1.0      # input
  eta: 1e-3   # learning rate; alpha = tau * eta * d^2
initial: {m0: 1.01, theta0: 1.0}  # the slides' analysis assumes a small swing
