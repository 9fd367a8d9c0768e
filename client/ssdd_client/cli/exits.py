FAILED, REFUSED = 1, 2


def failure_of(error: Exception) -> tuple[int, str] | None:
    """The exit status and message for an error that is the user's to fix."""
    from ssdd_eval import Refusal, SSDDError

    if isinstance(error, Refusal):
        return REFUSED, f"Refused: {error}"
    if isinstance(error, SSDDError | OSError):
        return FAILED, f"Error: {error}"
    return None
