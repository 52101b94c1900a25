"""A pretend Terraform: scripts of what it does, and the text and files that it would write."""
