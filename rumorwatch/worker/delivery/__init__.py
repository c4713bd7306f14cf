"""`rumorwatch deliver`: sends alerts on to webhooks, Slack and Ozone. docs/delivery.md describes it."""
