# The whole system on one machine. Only the console has a login, so ports are published on loopback only.
# The tests take their Kafka and Redis images from this file.
name: rumorwatch

x-rumorwatch: &rumorwatch
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# A health check that takes a port and a path. urllib would send it through any proxy that Docker passes in.
x-ask: &ask |
  import http.client, sys
  service = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]), timeout=3)
  service.request("GET", sys.argv[2])
  sys.exit(service.getresponse().status != 200)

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
    # At its limit it makes workers wait, where the kernel would kill it, and an alarm fires before that.
    # The last two let a huge event expire without blocking, and pack small events more tightly.
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction,
              --maxmemory, "${REDIS_MAXMEMORY:-2gb}",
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
      RUMORWATCH_KAFKA_CLIENT: confluent
      RUMORWATCH_REDIS: redis://redis:6379/0
      RUMORWATCH_METRICS_HOST: 0.0.0.0
      RUMORWATCH_METRICS_PORT: 9464
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_healthy}
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, python, -c, *ask, "9464", /readyz]
      interval: 10s
      timeout: 5s
      start_period: 120s

  # Unless RUMORWATCH_CONSOLE_PASSWORD is set, its log shows the password of the account `admin` once.
  console:
    <<: *rumorwatch
    restart: unless-stopped
    command: [console, --host, 0.0.0.0, --database, /data/console.sqlite, --first-account, admin]
    environment:
      RUMORWATCH_KAFKA: kafka:9092
      RUMORWATCH_REDIS: redis://redis:6379/0
      RUMORWATCH_CONSOLE_PASSWORD:
    ports: ["127.0.0.1:8400:8400"]
    volumes: ["console:/data"]
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, *ask, "8400", /healthz]
      interval: 10s
      timeout: 5s
      start_period: 60s

  # Runs with `--profile deliver`. The variables with no value come from your shell, or from .env.
  deliver:
    <<: *rumorwatch
    profiles: [deliver]
    restart: unless-stopped
    command: [deliver]
    environment:
      RUMORWATCH_KAFKA: kafka:9092
      RUMORWATCH_METRICS_PORT: 9464
      XDG_STATE_HOME: /data
      RUMORWATCH_WEBHOOK:
      RUMORWATCH_WEBHOOK_SECRET:
      RUMORWATCH_SLACK:
      RUMORWATCH_OZONE:
      RUMORWATCH_OZONE_PDS:
      RUMORWATCH_OZONE_ACCOUNT:
      RUMORWATCH_OZONE_PASSWORD:
      RUMORWATCH_CONSOLE_URL:
    volumes: ["deliver:/data"]
    depends_on:
      worker: {condition: service_healthy}
    stop_grace_period: 60s
    healthcheck:
      test: [CMD, python, -c, *ask, "9464", /readyz]
      interval: 10s
      timeout: 5s
      start_period: 60s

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
  console:
  deliver:
  kafka:
  redis:
  prometheus:
