import pytest

from tests.serving import in_thread, news_model


@pytest.fixture
def model(tmp_path):
    with news_model(tmp_path / "news") as opened:
        yield opened


@pytest.fixture
def client(model):
    with in_thread(model) as connected:
        yield connected
