"""The worker that leases jobs and runs agents and tests."""
