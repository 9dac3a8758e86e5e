# The cycle beyond the Hopf point, which soon outgrows its normal form
# Run: neurosc compare-theory
model: bcm
params: {tau: 1}
sweep:
  alpha: [1.01, 1.025, 1.05, 1.1, 1.15, 1.2, 1.25, 1.3, 1.35, 1.4, 1.5, 1.6, 1.7, 1.8, 1.9, 2]
