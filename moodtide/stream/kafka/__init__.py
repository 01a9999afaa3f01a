"""The pipeline on Kafka: publishing, the Faust worker, dead letters and replay."""
