"""Builds the requests that the page sends for the cells of a kernel."""

# An empty dictionary in the wire format.
NO_NAMES = bytes([13, 0, 0, 0, 0])


def create_cell_request(source, **fields):
    return {
        **{"source": source, "rules": None, "mode": "auto", "filename": "<cell>", "names": NO_NAMES},
        **dict.fromkeys(["outputNames", "outputFiles", "objectNames", "tools"], []),
        **dict.fromkeys(["isLearning", "isStoppable", "returnsValue"], False),
        **dict.fromkeys(["timeoutMs", "maxValueBytes", "maxReprLength", "maxCalls"], 1e6),
        **{"scope": "kernel", "input": "none", "displaysResult": True},
        **fields,
    }
