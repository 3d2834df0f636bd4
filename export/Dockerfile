# Build from the repository's root. Both images expect the folder of exports at /models.

# TF Serving publishes images for amd64 only. The front also builds on arm64.
FROM --platform=linux/amd64 tensorflow/serving:2.20.0 AS encoder
COPY export/batching.config export/encoder.sh /etc/tfparser/
USER 65534
ENTRYPOINT ["bash", "/etc/tfparser/encoder.sh"]

FROM python:3.14-slim AS front
COPY pyproject.toml setup.py README.md /source/
COPY tfparser /source/tfparser
RUN pip install --no-cache-dir "/source[serving]" && rm -r /source
USER 65534
ENV HOME=/tmp
EXPOSE 8000
# Inside a container, loopback would shut out even the published port.
ENTRYPOINT ["tfparser", "serve", "--host=0.0.0.0"]
CMD ["--model=/models/en"]
