# A model of your own: the FitzHugh-Nagumo neuron, which fires over a range of currents
# Run: neurosc sweep
model: custom
equations: |
  dv/dt = v - v**3/3 - w + I
  dw/dt = eps*(v + a - b*w)
params: {I: 0.5, eps: 0.08, a: 0.7, b: 0.8}
initial: {v: -1, w: 1}
sweep:
  I: {start: 0, stop: 1.8, step: 0.05}
