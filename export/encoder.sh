#!/usr/bin/env bash
# TF Serving has no signal handlers, and as a container's first process it would never see a stop.
tensorflow_model_server --port=8500 --rest_api_port=8501 \
    --model_config_file=/models/models.config --model_config_file_poll_wait_seconds=10 \
    --enable_batching=true --batching_parameters_file=/etc/tfparser/batching.config "$@" &
trap 'kill $!; wait $!; exit 0' TERM INT
wait $!
