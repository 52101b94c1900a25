"""Talks to a Kubernetes API server. Knows no Terraform."""
