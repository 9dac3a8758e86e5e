"""Estimators and solvers on plain arrays. Nothing here knows a model."""
