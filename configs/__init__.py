"""The example configs, installed as `neurosc.examples`."""
