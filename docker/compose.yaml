# The whole service on one machine. See docs/service.md.
name: moodtide

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-checks: &checks
  interval: 15s
  timeout: 15s
  retries: 4
  start_period: 2m

x-moodtide: &moodtide
  MOODTIDE_TRITON: triton:8001
  MOODTIDE_DB: postgresql://moodtide@postgres/moodtide
  MOODTIDE_NOTIFY: ${MOODTIDE_NOTIFY:-}
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in docker/.env}

services:
  kafka:
    <<: *service
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1 # a lone broker has no replica to outlive a power cut
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *checks
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --list, --bootstrap-server, "kafka:19092"]

  postgres:
    <<: *service
    image: postgres:17.6
    environment:
      POSTGRES_USER: moodtide
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in docker/.env}
      READER_PASSWORD: ${READER_PASSWORD:?Set it in docker/.env}
    ports: ["127.0.0.1:5432:5432"]
    shm_size: 256m
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./reader.sql:/docker-entrypoint-initdb.d/reader.sql:ro
    healthcheck:
      <<: *checks
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, moodtide]

  triton:
    <<: *service
    build:
      context: ..
      dockerfile: docker/triton.Dockerfile
    init: true
    ports: ["127.0.0.1:8001:8001"]
    shm_size: 1g
    stop_grace_period: 15s
    healthcheck:
      <<: *checks
      # An inference, since a server can report ready and fail every request.
      test: [CMD, moodtide, analyze, --text, Ready, --triton, "127.0.0.1:8001"]

  worker:
    <<: *service
    build:
      context: ..
      dockerfile: docker/worker.Dockerfile
    init: true
    environment:
      <<: *moodtide
      MOODTIDE_KAFKA: kafka:19092
      MOODTIDE_METRICS_HOST: 0.0.0.0
      MOODTIDE_METRICS_PORT: 9108
    ports: ["127.0.0.1::9108"]
    deploy:
      replicas: 2
    stop_grace_period: 30s
    depends_on:
      kafka: { condition: service_healthy }
      postgres: { condition: service_healthy }
      triton: { condition: service_healthy }
    healthcheck:
      <<: *checks
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.urlopen("http://127.0.0.1:9108/health")

  page:
    <<: *service
    profiles: [page]
    build:
      context: ..
      dockerfile: docker/worker.Dockerfile
    command: [serve]
    init: true
    environment:
      <<: *moodtide
      MOODTIDE_HOST: 0.0.0.0
      MOODTIDE_TOKEN: ${MOODTIDE_TOKEN:-} # without one, it refuses to start
    ports: ["127.0.0.1:8765:8765"]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, 'import urllib.request as web; web.urlopen("http://127.0.0.1:8765")']

  grafana:
    <<: *service
    build:
      context: ..
      dockerfile: docker/grafana.Dockerfile
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?Set it in docker/.env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      READER_PASSWORD: ${READER_PASSWORD:?Set it in docker/.env}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]

volumes:
  grafana:
  kafka:
  postgres:
