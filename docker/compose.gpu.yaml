# docker compose -f compose.yaml -f compose.gpu.yaml up
services:
  ksztau:
    image: ksztau:cuda
    build:
      args:
        KSZTAU_CUDA: "1"
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
