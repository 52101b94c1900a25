"""Terraform and OpenTofu plans: one model, read from any of their forms."""

from tftui.terraform.plan.errors import Problem, UnreadablePlanError
from tftui.terraform.plan.model import Action, Change, Counts, Form, Plan

__all__ = ["Action", "Change", "Counts", "Form", "Plan", "Problem", "UnreadablePlanError"]
