# For GitHub Actions: copy to .github/workflows/ in the repository that holds these tests.
# Set the variable SOLEKIT_GIT_URL to where your copy of solekit lives.
name: Insole
on: [push, pull_request]

jobs:
  virtual-board:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "solekit[hil] @ git+${{ vars.SOLEKIT_GIT_URL }}"
      - run: pytest --junitxml=virtual.xml

  real-board:
    if: github.event_name == 'push' # a stranger's pull request must not run on your bench
    runs-on: [self-hosted, pico]
    concurrency: pico
    steps:
      - uses: actions/checkout@v4
      - run: python3 -m venv .venv
      - run: .venv/bin/pip install "solekit[hil] @ git+${{ vars.SOLEKIT_GIT_URL }}"
      - run: .venv/bin/pytest --port /dev/ttyACM0 --require-hardware --junitxml=pico.xml
