# Copy to .github/workflows/axioms.yml
name: axioms
on: [push, pull_request]
jobs:
  axioms:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # vendor/nofreelunch is your copy of this toolkit.
      - run: python -m pip install ./vendor/nofreelunch scikit-learn pytest pytest-xdist
      - run: python -m pytest -n auto -rsx tests/test_my_solvers.py
