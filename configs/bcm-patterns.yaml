# Two inputs: the neuron selects one, and oscillates once tau*eta passes its critical value
# Run: neurosc compare-theory
model: bcm
params:
  tau: 1
  patterns: [[1, 0], [0.54, 0.84]]  # add `probabilities: [0.7, 0.3]` to show them unequally
sweep:
  eta: [0.3, 1.2, 1.6]
output: {traces: true}
