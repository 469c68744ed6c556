import os
from pathlib import Path

import pytest

import escalate
from tests.language.backends import BACKENDS
from tests.rig.enter import INSIDE
from tests.rig.wheel import VENV_VARIABLE, install_wheel
from tests.sandboxes.kinds import WITHOUT_KVM, ready


@pytest.fixture(params=[*WITHOUT_KVM, pytest.param("firecracker", marks=pytest.mark.vm)])
def sandbox(request):
    """The name of each kind of local sandbox."""
    return ready(request.param)


@pytest.fixture(params=BACKENDS)
def backend(request):
    """Checks a case of the language on each back end."""
    serve = BACKENDS[request.param]
    return lambda case: case.check(lambda env, source, _: serve(case, env.compile(source)._accelerator.program))


@pytest.fixture
def engine():
    with escalate.Engine(sandbox="process") as engine:
        yield engine


@pytest.fixture(scope="session")
def wheel_venv(tmp_path_factory):
    """Made once, by the first worker that needs it. Tests leave it as it is."""
    if prepared := os.environ.get(VENV_VARIABLE):
        return Path(prepared)
    if os.environ.get(INSIDE):
        pytest.skip("the rig has no network to install a wheel with; run `make test-vm`")
    fcntl = pytest.importorskip("fcntl")
    own = tmp_path_factory.getbasetemp()
    venv = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "wheel"
    with venv.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return venv if (venv / "bin/exprlang").exists() else install_wheel(venv)
