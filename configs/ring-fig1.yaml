# The paper's Fig. 1: the four waves of a ring of ten units
# Run: neurosc sweep
model: ring
params: {N: 10, L: 1, alpha: 1.2, beta: 1.0}
initial: {u0: wave}
sweep:
  K: [1, 2, 3, 4]  # eq. 6 counts four waves
output:
  traces: true  # with traces, a short sweep is drawn run by run
