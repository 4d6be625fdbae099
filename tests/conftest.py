from hypothesis import settings

settings.register_profile("crew", derandomize=True, deadline=None, database=None)
settings.load_profile("crew")
