"""What the pages of `review` and `label` share: a server, its assets and Markdown."""
