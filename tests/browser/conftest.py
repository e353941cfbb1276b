import pytest

from tests.browser.driver import App, chromium, serving


@pytest.fixture(scope="session")
def server_log(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "log.txt"


@pytest.fixture(scope="session")
def address(server_log):
    with server_log.open("w") as log, serving(stderr=log) as (url, _):
        yield url


@pytest.fixture(scope="session")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def app(browser, address, server_log):
    """A new tab. A script error, an outside request or a server traceback fails the test."""
    logged = len(server_log.read_text())
    tab = App(browser, address)
    yield tab
    tab.context.close()
    assert not tab.faults
    assert "Traceback" not in (log := server_log.read_text()[logged:]), log
