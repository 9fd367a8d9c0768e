from django.http import HttpRequest, HttpResponseBase


def set_page_cookie(
    request: HttpRequest, response: HttpResponseBase, name: str, value: str, seconds: int
) -> None:
    """One that comes back to the request's page alone, and that no script can read."""
    response.set_cookie(
        name, value, seconds, path=request.path, secure=request.is_secure(), httponly=True, samesite="Lax"
    )
