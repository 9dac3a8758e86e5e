# A wave from its birth to pinning, with the windows in which it is unstable
# Run: neurosc orbits
model: ring
params: {N: 10, L: 1, beta: 0.5}
initial: {K: 1}  # the wave to solve for; --set "K=[1, 2]" adds the next
sweep:
  alpha: {start: 1.9, stop: 5.3, step: 0.02}
