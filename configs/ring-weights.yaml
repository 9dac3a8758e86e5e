# A coupling of your own: a one-way ring, in which modes start to grow at different gains
# Run: neurosc compare-theory
model: ring
params:
  N: 9
  alpha: 1.0
  weights: {-1: -1}  # the weight of x[i + offset]. A Mexican hat: {-3: -0.5, -1: 1, 1: 1, 3: -0.5}
initial: {u0: random}
sweep:
  beta: {start: 0.48, stop: 0.7, step: 0.01}
