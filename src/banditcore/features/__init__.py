"""Records to vectors. docs/records.md describes the features."""
