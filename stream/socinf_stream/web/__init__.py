"""What the web port serves: the HTTP API and the dashboard."""
