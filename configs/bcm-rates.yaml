# The slides' omega and g against eta, for d = 0.5, 1 and 1.5, through all three regions
# Run: neurosc compare-theory
model: bcm
params: {tau: 1000, rule: simultaneous}
run: {t_end: 5e6}
sweep:
  d: [0.5, 1, 1.5]
  eta: {start: 4e-5, stop: 5e-3, num: 40, scale: log}
