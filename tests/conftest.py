"""Settings for every test, including the doctests of the source and the manual."""

from hypothesis import HealthCheck, settings

settings.register_profile(
    "netcat",
    max_examples=50,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("netcat")
