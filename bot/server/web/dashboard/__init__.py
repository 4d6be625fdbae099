"""The dashboard: read-only pages, rendered on the server."""
