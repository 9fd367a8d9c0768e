"""Each public call of the client has an example, and the example is true."""

import doctest
import inspect

import pytest

import ssdd_client
from ssdd_client import Client, Submission

CALLS = [ssdd_client.submit, Client, Submission] + [
    call
    for owner in (Client, Submission)
    for name, call in vars(owner).items()
    if inspect.isfunction(call) and not name.startswith("_")
]


@pytest.fixture(scope="module")
def token(running_site):
    return running_site.token("carol")


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.__qualname__)
def test_the_docstring_names_the_arguments_and_its_example_runs(
    call, running_site, token, sample, monkeypatch
):
    text = inspect.getdoc(call)
    if call is not Submission:
        assert [name for name in inspect.signature(call).parameters if name not in f"self {text}"] == []

    monkeypatch.chdir(sample.parent)
    monkeypatch.setenv("SSDD_URL", running_site.url)
    monkeypatch.setenv("SSDD_TOKEN", token)
    with Client() as site:
        entry = site.submit(sample, "bbox", "MyNet")
        names = {"Client": Client, "submit": ssdd_client.submit, "site": site, "entry": entry}
        example = doctest.DocTestParser().get_doctest(text, names, call.__qualname__, None, None)
        failed, attempted = doctest.DocTestRunner().run(example)
    with Client() as site:
        for made in site.submissions():
            site.delete(made)
    assert attempted and not failed
