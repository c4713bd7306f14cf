"""The live service: Kafka, Redis, metrics, settings and the loop."""
