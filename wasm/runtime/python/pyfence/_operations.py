"""The operations that are implemented in Python. wasm/runtime/operations has the others."""

from collections.abc import Callable
from typing import Any

from pyfence._execution import setup
from pyfence._grading import operations as grading
from pyfence._grading.asserts import evaluator, server
from pyfence._platform import packages
from pyfence._protocol import Reply

OPERATIONS: dict[str, Callable[[Any], Reply[Any]]] = {
    "install": packages.install_wheels,
    "importModules": packages.import_modules,
    "setUp": setup.run_setup,
    "loadSubmission": grading.load_submission,
    "runTest": grading.run_test,
    "callSubmission": server.call_submission,
    "startAssertTest": evaluator.start_test,
    "resumeAssertTest": evaluator.resume_test,
}


def dispatch_request(operation_name: str, request: object) -> Reply[Any]:
    return OPERATIONS[operation_name](request)
