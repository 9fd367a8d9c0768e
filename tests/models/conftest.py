import pytest

from ssdd_eval.running import decode_image
from tests.conftest import folder_from


@pytest.fixture(scope="session")
def real_models():
    return folder_from("SSDD_TEST_MODELS", "a folder of Ultralytics' ONNX exports with their cases.json")


@pytest.fixture(scope="session")
def demo_pixels(demo):
    return [decode_image(demo.read_image(name), name) for name in demo.test.names]
