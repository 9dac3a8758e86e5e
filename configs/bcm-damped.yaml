# A damped oscillation by the slides' recipe, and why the fit differs from the formula
# Run: neurosc compare-theory
model: bcm
params:
  tau: 1000
  d: 1.0
  eta: 8e-4
  rule: simultaneous  # iterate the rule, as the slides do; ode integrates it
run:
  t_end: 5e6  # iterations. The default start, m0 = 1/(1.2 d) and theta0 = 1.1, is the slides'.
