"""The requests and results of the operations that Python implements. js/protocol/operations.ts documents them."""

from typing import Any, Generic, Literal, NotRequired, TypedDict, TypeVar

from pyfence._checks.formatting import ErrorData


class Wheel(TypedDict):
    name: str
    url: str
    content: bytes
    installDirectory: Literal["site", "dynlib"]
    isDirectDependency: bool


class InstallRequest(TypedDict):
    wheels: list[Wheel]


class InstallResult(TypedDict):
    failedWheel: str | None


class ImportRequest(TypedDict):
    names: list[str]


class ImportResult(TypedDict):
    unloadedNames: list[str]


class SetupRequest(TypedDict):
    source: str
    profiles: dict[str, str]
    isLearning: bool


class SetupResult(TypedDict):
    names: list[str]
    observations: NotRequired[list[list[Any]]]


class TimedRequest(TypedDict):
    seconds: float


class LoadSubmissionRequest(TimedRequest):
    kind: Literal["assert", "io", "cell", "unittest"]
    fname: list[str]
    source: str
    rules: str | None
    cells: list[str]
    setupCells: list[str]
    testFile: str
    showsExpected: bool


class LoadSubmissionResult(TypedDict):
    missingNames: list[str]
    functionNames: list[str]
    labels: list[str]


class RunTestRequest(TimedRequest):
    index: int


class Comparison(TypedDict):
    got: str | None
    expected: str | None


class RunTestResult(Comparison):
    status: Literal["pass", "skip", "failure"]


class CallSubmissionRequest(TimedRequest):
    call: bytes
    functionNames: list[str] | None
    maxValueBytes: float


class CallSubmissionResult(TypedDict):
    response: bytes | None


class StartAssertTestRequest(TimedRequest):
    test: str
    fname: list[str]
    functionNames: list[str]
    showsExpected: bool
    maxValueBytes: float


class ResumeAssertTestRequest(TimedRequest):
    response: bytes


class AssertStepResult(Comparison):
    call: bytes | None


# Not the syntax of PEP 695, which mypy parses only if it runs on Python 3.12 or later.
Result = TypeVar("Result")


class Reply(TypedDict, Generic[Result]):  # noqa: UP046
    result: Result
    error: ErrorData | None


def create_reply(result: Result, error: ErrorData | None = None) -> Reply[Result]:  # noqa: UP047
    return {"result": result, "error": error}
