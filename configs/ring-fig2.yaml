# The paper's Fig. 2: two units of one wave differ only in phase
# Run: neurosc simulate
model: ring
params:
  N: 10       # units
  L: 1        # reach of the coupling, less than N/2
  alpha: 1.5  # self-connection
  beta: 2.0   # gain; waves need alpha * beta > 1
  tau: 1.0    # time constant
initial:
  u0: wave    # or random, or a list of N numbers
  K: 1        # wavenumber
  amplitude0: 0.01
run:
  t_end: auto  # until the period and amplitudes are known to 1e-6
