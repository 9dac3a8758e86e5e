"""From the text of equations to checked expressions, and their derivatives."""
