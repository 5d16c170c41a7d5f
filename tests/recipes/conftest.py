from support.hub import loopback_only  # noqa: F401
