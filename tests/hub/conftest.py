from support.hub import hub, loopback_only  # noqa: F401
from support.runs import made, trained  # noqa: F401
