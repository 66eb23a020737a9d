"""A model in integer arithmetic, which the `c` and `python` back ends both write out.

Each term becomes a chain of stages. A stage holds its tables and, in `run`, the arithmetic that
its C and viper templates repeat bit for bit. The error is measured with `run`.
"""
