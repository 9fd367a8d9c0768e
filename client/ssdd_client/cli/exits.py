FAILED, REFUSED = 1, 2


def failure_of(error: Exception) -> tuple[int, str] | None:
    """The exit status and message for an error that is the user's to fix."""
    from ssdd_eval import Refusal, SSDDError, with_flags

    if isinstance(error, Refusal):
        return REFUSED, with_flags(f"Refused: {error}")
    if isinstance(error, SSDDError | OSError):
        return FAILED, with_flags(f"Error: {error}")
    return None
