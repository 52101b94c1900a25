"""The HCP Terraform Operator, and through it HCP Terraform and Terraform Enterprise."""
