def choice(app, name):
    """The field of a linked choice. Its key gains a number when something else changes the choice."""
    return next(field for field in (*app.selectbox, *app.radio) if (field.key or "").startswith(f"{name}-choice"))
