"""Reads Terraform's output: plans, diagnostics, lock info, versions."""
