"""From a system of equations to machine code. Nothing here knows a model."""
