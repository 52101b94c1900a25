"""The panes that follow the selected object."""
