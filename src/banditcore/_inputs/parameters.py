"""The checks of `banditcore._checks`, under the name that the policies import."""

from banditcore._checks import (
    arms,
    bit_generator,
    one_of,
    optional_real,
    real,
    ridge,
    switch,
    whole,
)

__all__ = ["arms", "bit_generator", "one_of", "optional_real", "real", "ridge", "switch", "whole"]
