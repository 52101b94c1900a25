"""A terminal console for Terraform that runs in Kubernetes."""

__version__ = "0.1.0"
