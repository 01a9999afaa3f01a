# Runs Triton in fp16 on this machine's GPUs. Give it after compose.yaml.
services:
  triton:
    build:
      args:
        DEVICE: gpu
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]
