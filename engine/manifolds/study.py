"""The paper's experiments."""


def study(executor, data, quick):
    yield from ()
