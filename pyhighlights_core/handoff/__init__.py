"""Label Studio: tasks, export, push and pull, and the corrections that come back."""
