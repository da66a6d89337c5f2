"""E-mail addresses and phone, card and account numbers in a text. Names and postal addresses are not found."""
