global:
  scrape_interval: 5s

rule_files: [alarms.yml]

scrape_configs:
  - job_name: rumorwatch
    # Compose's DNS answers with one address per worker, so scaling needs no change here.
    dns_sd_configs:
      - names: [worker]
        type: A
        port: 9464
        refresh_interval: 10s
  - job_name: rumorwatch-deliver
    # The name resolves only while Compose runs the profile `deliver`.
    dns_sd_configs:
      - names: [deliver]
        type: A
        port: 9464
        refresh_interval: 60s
