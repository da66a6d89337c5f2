"""Select-then-predict models: encoders, penalties, and one file per method."""
