"""Prints each alert once, with its case: python subscriber.py HOST:PORT [NAMESPACE]"""

import json
import sys

from kafka import KafkaConsumer

broker, namespace = [*sys.argv[1:], "rumorwatch"][:2]
alerts = KafkaConsumer(f"{namespace}.alerts", bootstrap_servers=broker, auto_offset_reset="earliest")
revisions = {}  # a record may come twice; in production, keep this in your database
for record in alerts:
    alert = json.loads(record.value)
    if alert["revision"] > revisions.get(alert["alert_id"], 0):
        revisions[alert["alert_id"]] = alert["revision"]
        print(alert["claim_id"], alert["type"], alert["confidence"], repr(alert["root"]["text"]), flush=True)
