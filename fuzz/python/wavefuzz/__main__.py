"""The `wavefuzz` command of a wheel: the real program, with this interpreter for its workers."""

import os
import sys

from wavefuzz._testing import environment, executable


def main() -> None:
    program = executable()
    os.execve(program, [program, *sys.argv[1:]], environment())


if __name__ == "__main__":
    main()
