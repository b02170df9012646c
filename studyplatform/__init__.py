"""Settings, URLs, the Celery app, the server and the command's entry point."""
