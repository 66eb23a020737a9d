"""Users' files below the level of any format: opening, fields, names, TOML and edited tables."""
