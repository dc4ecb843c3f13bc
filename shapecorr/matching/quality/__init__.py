"""How good a map is: the evidence, the choice among candidates, and the expected errors."""
