# EXPORTS is the folder that holds models.config. MODELS lists the exports to serve.
name: tfparser
services:
  encoder:
    platform: linux/amd64
    build: {context: .., dockerfile: export/Dockerfile, target: encoder}
    volumes: ["${EXPORTS:-../exports}:/models:ro"]
    ports: ["127.0.0.1:8500:8500", "127.0.0.1:8501:8501"]
    restart: unless-stopped
  front:
    build: {context: .., dockerfile: export/Dockerfile, target: front}
    command: ["--model=${MODELS:-/models/en}", "--server=http://encoder:8501"]
    volumes: ["${EXPORTS:-../exports}:/models:ro"]
    ports: ["127.0.0.1:8000:8000"]
    depends_on: [encoder]
    restart: unless-stopped  # it exits if the encoder has not loaded its version yet
