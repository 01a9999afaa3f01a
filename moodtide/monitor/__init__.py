"""The page and its API, alerts, and the Grafana dashboards."""
