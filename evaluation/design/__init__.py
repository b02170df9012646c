"""A study's description: its screens, questions and presets. Nothing here touches the database."""
