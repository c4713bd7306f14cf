# The whole system on one machine. Nothing here has a password, so ports are published on loopback only.
# The tests take their Kafka and Redis images from this file.
name: rumorwatch

x-rumorwatch: &rumorwatch
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      # A client goes on to the address that the broker advertises, so the host needs a listener of its own.
      KAFKA_LISTENERS: INTERNAL://:9092,CONTROLLER://:9093,HOST://:9094
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:9092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,HOST:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # A topic that the broker made by itself would have one partition, and so feed one worker.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    ports: ["127.0.0.1:9092:9094"]
    volumes: ["kafka:/var/lib/kafka/data"]
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 15s
      timeout: 15s
      start_period: 90s

  redis:
    image: redis:8.2.2-alpine
    restart: unless-stopped
    # Redis holds the only copy of event state: it must survive a restart and never be evicted.
    # The last two let a huge event expire without blocking, and pack small events more tightly.
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction,
              --lazyfree-lazy-expire, "yes", --hash-max-listpack-value, "2048"]
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      # redis-cli exits with 0 even when the answer is LOADING.
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      timeout: 3s
      start_period: 60s

  # No published port and no fixed name, so that `--scale worker=N` works.
  worker:
    <<: *rumorwatch
    restart: unless-stopped
    command: [run]
    environment:
      RUMORWATCH_KAFKA: kafka:9092
      RUMORWATCH_REDIS: redis://redis:6379/0
      RUMORWATCH_METRICS_HOST: 0.0.0.0
      RUMORWATCH_METRICS_PORT: 9464
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_healthy}
    stop_grace_period: 30s
    healthcheck:
      # http.client, because urllib would send this through any proxy that Docker passes in.
      test:
        - CMD
        - python
        - -c
        - |
          import http.client, sys
          worker = http.client.HTTPConnection("127.0.0.1", 9464, timeout=3)
          worker.request("GET", "/readyz")
          sys.exit(worker.getresponse().status != 200)
      interval: 10s
      timeout: 5s
      start_period: 120s

  # Produces the bundled made-up stream once, and exits.
  demo:
    <<: *rumorwatch
    restart: "no"
    command: [demo, --kafka, "kafka:9092", --speed, "60"]
    depends_on:
      worker: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/alarms.yml:/etc/prometheus/alarms.yml:ro
      - prometheus:/prometheus
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 10s
      timeout: 3s
      start_period: 30s

  # Anyone who reaches the port may look, and nobody can log in or change anything.
  grafana:
    image: grafana/grafana:12.2.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/rumorwatch.json
    volumes: ["./deploy/grafana:/etc/grafana/provisioning:ro"]
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      timeout: 3s
      start_period: 60s

volumes:
  kafka:
  redis:
  prometheus:
