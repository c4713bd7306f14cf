# docs/operations.md says what to do about each. Give each namespace a Prometheus job of its own.
groups:
  - name: rumorwatch
    rules:
      # A namespace whose workers are gone leaves no series, so the alarm's own state keeps it firing: until
      # a worker is back, or for 30 days. ALERTS_FOR_STATE holds the time at which it began.
      - alert: RumorwatchDown
        expr: >-
          absent(rumorwatch_ready)
          or (
            max by (job) (
              last_over_time(rumorwatch_ready[1h])
              or last_over_time(ALERTS_FOR_STATE{alertname="RumorwatchDown", job!=""}[1h]) > time() - 30 * 86400
            )
            unless max by (job) (rumorwatch_ready)
          )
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
        # For each worker: one that keeps up finishes far more batches, and would outweigh one that is late.
        expr: histogram_quantile(0.5, sum by (job, instance, le) (rate(rumorwatch_latency_seconds_bucket[5m]))) > 60
        for: 10m
        labels: {severity: page}
        annotations: {summary: A worker's posts wait over a minute to be scored}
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
          max by (job) (
            rumorwatch_redis_memory_bytes{kind="used"} / ignoring (kind) rumorwatch_redis_memory_bytes{kind="limit"}
          ) > 0.85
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

  # docs/delivery.md says what to do about these.
  - name: rumorwatch-deliver
    rules:
      - alert: RumorwatchDeliveryDown
        expr: >-
          max by (job, destination) (last_over_time(rumorwatch_deliver_ready[1d]))
          unless max by (job, destination) (rumorwatch_deliver_ready)
        for: 5m
        labels: {severity: page}
        annotations: {summary: Nothing delivers to a destination that was served in the last day}
      - alert: RumorwatchDeliveryStopped
        expr: rumorwatch_deliver_ready == 0
        for: 15m
        labels: {severity: page}
        annotations: {summary: "A receiver is unavailable, or Kafka is"}
      - alert: RumorwatchDeliveryRefused
        expr: rumorwatch_deliver_retrying > 0
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: A receiver keeps refusing some messages}
      - alert: RumorwatchDeliveryLost
        expr: >-
          increase(rumorwatch_deliver_records_total{result="lost"}[1h]) > 0
          or (rumorwatch_deliver_records_total{result="lost"} unless rumorwatch_deliver_records_total offset 1h) > 0
        labels: {severity: page}
        annotations: {summary: Kafka dropped alerts before they were delivered}
