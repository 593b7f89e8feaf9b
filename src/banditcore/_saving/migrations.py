"""Earlier formats, rewritten as the current one."""

import numpy as np

from banditcore._saving.archive import Arrays, Header


def from_version_1(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    # It did not record either: all names stayed over a reset, and every stream resumed.
    header = header | {"given_names": header["feature_names"], "seeded": True}
    if header["policy"] == "SquareCB":  # its schedule took rewards to be of unit size
        header = header | {"parameters": header["parameters"] | {"gamma_scale": 10.0}}
    return header, arrays | {"tally": np.insert(arrays["tally"], 4, [0, 0, 0])}
