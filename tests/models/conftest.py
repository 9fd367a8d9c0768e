import pytest

from ssdd_eval.running import decode_image, why_unavailable
from tests.conftest import folder_from
from tests.needs import need

need(not why_unavailable(), "onnx and onnxruntime are not installed")


@pytest.fixture(scope="session")
def real_models():
    return folder_from("SSDD_TEST_MODELS", "a folder of Ultralytics' ONNX exports with their cases.json")


@pytest.fixture(scope="session")
def demo_pixels(demo):
    return [decode_image(demo.read_image(name), name) for name in demo.test.names]


@pytest.fixture(scope="session")
def ssdd_pixels(ssdd):
    return [decode_image(ssdd.read_image(name), name) for name in ssdd.test.names]
