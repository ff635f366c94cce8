"""Runs reproducers: python run.py in_flaggems [NAME...]. With no GPU: wavefuzz emulate run.py ...

Each function raises while its bug is there. After a fault a GPU refuses all further work of the
process, so there give one name at a time.
"""

import importlib
import inspect
import sys

module = importlib.import_module(sys.argv[1])
functions = inspect.getmembers(module, inspect.isfunction)
own = [name for name, f in functions if f.__module__ == module.__name__ and name[0] != "_"]
for name in sys.argv[2:] or own:
    try:
        getattr(module, name)()
        print(f"{module.__name__} {name}: passes", flush=True)
    except Exception as error:
        words = " ".join(str(error).split())[:300]
        print(f"{module.__name__} {name}: {type(error).__name__}: {words}", flush=True)
