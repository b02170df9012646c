"""The Django app: tables, services, admin, participant pages, jobs and commands."""
