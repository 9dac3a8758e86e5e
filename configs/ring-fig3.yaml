# The paper's Fig. 3: the period against the reach L, simulation beside theory
# Run: neurosc compare-theory
model: ring
params:
  N: 15       # units
  alpha: 1.0  # self-connection
  beta: 1.01  # gain. The paper gives none; its theory holds just above 1/alpha.
  tau: 1.0    # time constant
initial:
  u0: wave
  K: 1        # wavenumber
run:
  t_end: auto  # until the period and amplitudes are known to 1e-6
sweep:
  L: {start: 1, stop: 7}
