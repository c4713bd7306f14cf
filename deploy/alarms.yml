# docs/operations.md says what to do about each. Give each namespace a Prometheus job of its own.
groups:
  - name: rumorwatch
    rules:
      - alert: RumorwatchDown
        expr: absent(rumorwatch_ready) or (max by (job) (rumorwatch_ready offset 15m) unless max by (job) (rumorwatch_ready))
        for: 2m
        labels: {severity: page}
        annotations: {summary: No worker is running}
      - alert: RumorwatchUnready
        expr: rumorwatch_ready == 0 unless rumorwatch_paused == 1
        for: 5m
        labels: {severity: page}
        annotations: {summary: "A worker cannot use Kafka or Redis, or has stalled"}
      - alert: RumorwatchPaused
        expr: max by (job) (rumorwatch_paused) == 1
        labels: {severity: page}
        annotations: {summary: A flood of dead letters has paused a worker}
      # A worker reports these as it starts, before any scrape has seen the counter at zero.
      - alert: RumorwatchLostRecords
        expr: >-
          sum by (job) (increase(rumorwatch_lost_records_total[1h])) > 0
          or sum by (job) (rumorwatch_lost_records_total unless rumorwatch_lost_records_total offset 1h) > 0
        labels: {severity: page}
        annotations: {summary: Kafka dropped records that were needed}
      - alert: RumorwatchRebuilt
        expr: >-
          sum by (job) (increase(rumorwatch_rebuilds_total[1h])) > 0
          or sum by (job) (rumorwatch_rebuilds_total unless rumorwatch_rebuilds_total offset 1h) > 0
        labels: {severity: ticket}
        annotations: {summary: "Redis lost data, and is rebuilt from Kafka"}
      - alert: RumorwatchBehind
        expr: histogram_quantile(0.5, sum by (job, le) (rate(rumorwatch_latency_seconds_bucket[5m]))) > 60
        for: 10m
        labels: {severity: page}
        annotations: {summary: Posts wait over a minute to be scored}
      - alert: RumorwatchNoPosts
        expr: sum by (job) (rate(rumorwatch_posts_total[15m])) == 0
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: No post has been applied for half an hour}
      - alert: RumorwatchDeadLetters
        expr: >-
          sum by (job) (rate(rumorwatch_dead_letters_total[15m]))
          > 0.01 * sum by (job) (rate(rumorwatch_posts_total[15m]))
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: Over 1% of posts are dead letters}
      - alert: RumorwatchRedisFilling
        expr: >-
          max by (job) (rumorwatch_redis_memory_bytes{kind="used"})
          > 0.85 * max by (job) (rumorwatch_redis_memory_bytes{kind="limit"})
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: Redis is over 85% full}
      - alert: RumorwatchScoreDrift
        expr: >-
          abs(
            sum by (job) (rate(rumorwatch_confidence_sum[3h])) / sum by (job) (rate(rumorwatch_confidence_count[3h]))
            - sum by (job) (rate(rumorwatch_confidence_sum[3h] offset 1d))
              / sum by (job) (rate(rumorwatch_confidence_count[3h] offset 1d))
          ) > 0.15
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: Mean confidence is far from that of a day ago}
