"""The GitHub App: webhooks in, reconcile, reports out."""
