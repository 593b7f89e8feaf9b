"""The steps of `evaluate`. docs/evaluate.md describes the method."""
