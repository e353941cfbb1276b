from functools import cache

import pytest
from hypothesis import settings

from engine.methods import METHODS, method

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@cache
def _planted_result(name):
    parts = method(name)
    return parts.search().fit(parts.recipe().generate())


@pytest.fixture(params=METHODS)
def name(request):
    """Each method's name in turn."""
    return request.param


@pytest.fixture
def result(name):
    """That method's result on its default generated data."""
    return _planted_result(name)
