"""Logging in and out."""

import sys

import click

from . import options
from .output import echo, print_json


@click.command()
@click.argument("url", required=False)
@options.as_json
def login(url: str | None, as_json: bool) -> None:
    """Check an API token and save it, in a file that only you can read.

    The token is asked for, or read from standard input.
    """
    from .. import logins

    url = logins.find_url(url)
    if sys.stdin.isatty():
        token = click.prompt(f"Token (make one at {url}/accounts/tokens/)", hide_input=True, err=True).strip()
    elif not (token := sys.stdin.readline().strip()):
        raise click.UsageError("Standard input holds no token.")
    account = options.connect(url, token).account()
    logins.remember(url, token)
    if as_json:
        print_json({"url": url, "username": account.username, "quota_remaining": account.quota_remaining})
    else:
        echo(f"Logged in to {url} as {account.username}.")
        click.echo(f"{account.quota_remaining} of {account.quota} daily submissions are left.")


@click.command()
@click.argument("url", required=False)
@options.as_json
def logout(url: str | None, as_json: bool) -> None:
    """Forget the saved token. It stays valid until it is revoked on the site."""
    from .. import logins

    url = logins.find_url(url)
    logins.forget(url)
    if as_json:
        print_json({"url": url})
    else:
        click.echo(f"Logged out of {url}.")
