import pytest

from ssdd_eval import Refusal, evaluate, to_file


def check_refused_alike(outputs, dataset, task, message):
    """In memory, and as the file that the client would upload."""
    with pytest.raises(Refusal, match=message) as direct:
        evaluate(outputs, dataset, task)
    with pytest.raises(Refusal) as uploaded:
        evaluate(to_file(outputs, task), dataset, task)
    assert str(uploaded.value) == str(direct.value)
