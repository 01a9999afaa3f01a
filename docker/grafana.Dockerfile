FROM python:3.14.8-slim-bookworm AS dashboards
RUN --mount=target=/source pip install --no-cache-dir /source && moodtide grafana --write /dashboards

FROM grafana/grafana:12.2.0
COPY --from=dashboards /dashboards /etc/moodtide/dashboards
