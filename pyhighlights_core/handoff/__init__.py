"""Label Studio: tasks, push, pull, and what the annotators made of them."""
