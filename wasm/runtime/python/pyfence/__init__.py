"""pyfence's public API for trusted Python."""

from _pyfence import EvalInterrupted, EvalSyntaxRejected, RuleApiPermissionError, RuleEvalPermissionError, SandBoxError

from pyfence._guard.guarded_eval import guarded_eval

__all__ = [
    "EvalInterrupted",
    "EvalSyntaxRejected",
    "RuleApiPermissionError",
    "RuleEvalPermissionError",
    "SandBoxError",
    "guarded_eval",
]
