"""crew: from a labelled issue to a judged pull request."""
