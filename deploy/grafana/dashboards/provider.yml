apiVersion: 1
providers:
  - name: rumorwatch
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
