"""Talks to the HCP Terraform API. Knows no Kubernetes."""
