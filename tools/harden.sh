#!/bin/sh
# The long randomised runs and the soaks, in the environment that `make install` builds.
set -eu
cd "$(dirname "$0")/.."

.venv/bin/pytest --long -rP \
    tests/core/test_state_machine.py \
    tests/core/test_record_machine.py \
    tests/core/test_record_state.py::test_erratic_records_keep_to_the_budget_and_resume \
    tests/core/test_shortcuts.py::test_any_size_and_any_shift_of_features \
    tests/core/test_saving.py::test_a_kill_during_save_leaves_a_file_that_loads \
    tests/core/test_load_fuzz.py
.venv/bin/python tools/soak_rounding.py
.venv/bin/python tools/soak.py
