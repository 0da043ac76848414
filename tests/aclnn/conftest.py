import pytest
from acl import lib


@pytest.fixture
def environment(monkeypatch):
    for name in ("BATCHMM_TARGET", "BATCHMM_PROFILE"):
        monkeypatch.delenv(name, raising=False)
    yield monkeypatch
    lib.aclFinalize()


@pytest.fixture
def device(environment):
    assert lib.aclInit(None) == 0
    assert lib.aclrtSetDevice(0) == 0


@pytest.fixture(params=["cpu", "950pr"])
def target(request, environment, device):
    environment.setenv("BATCHMM_TARGET", request.param)
    return request.param
