# A changed BCM rule, divided by the threshold, learns to select one of two patterns
# Run: neurosc simulate
model: bcm
equations: |
  phi = c*(c - theta)/theta
params: {tau: 1, eta: 0.1, patterns: [[1, 0], [0.5, 0.9]]}
initial: {m0: [0.1, 0.05], theta0: 0.1}
