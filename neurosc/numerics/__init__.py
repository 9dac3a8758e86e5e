"""Lanes, steppers and estimators. Nothing here knows a model."""
