"""From an example call to the source of an operator. `infer.py` has the steps in order.

Only `calls.py` is imported with the package, since the rest needs PyTorch.
"""
