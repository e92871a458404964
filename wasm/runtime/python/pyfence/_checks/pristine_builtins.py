"""A copy of the builtins from before any tested code ran.

A module that assigns it to its `__builtins__` before defining its functions is unaffected when the tested code
replaces a builtin.
"""

import builtins

PRISTINE_BUILTINS = dict(vars(builtins))
