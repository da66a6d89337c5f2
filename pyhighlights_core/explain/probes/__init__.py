"""Does the model use a shortcut? Change texts, ask it again, and count the answers that change."""
