import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # A file's tests share costly fixtures. Docker's share one engine and take longest, so they start first.
    items.sort(key=lambda item: not item.get_closest_marker("docker"))
    for item in items:
        group = "docker" if item.get_closest_marker("docker") else f"{item.path.parent.name}-{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))
