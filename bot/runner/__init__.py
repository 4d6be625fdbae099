"""The runner: leases jobs from a server and does each in a checkout of its own."""
