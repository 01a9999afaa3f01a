FROM nvcr.io/nvidia/tritonserver:26.12-py3
ARG DEVICE=cpu
ENV MOODTIDE_DEVICE=$DEVICE UV_PYTHON_INSTALL_DIR=/opt/python PIP_BREAK_SYSTEM_PACKAGES=1 PIP_NO_CACHE_DIR=1

# The command has an environment of its own, so that Triton's Python keeps its NumPy.
RUN --mount=target=/source \
    python3 -m pip install uv \
    && uv venv --python 3.14 /opt/moodtide \
    && uv pip install --no-cache --python /opt/moodtide '/source[triton]' \
    && ln -s /opt/moodtide/bin/moodtide /usr/local/bin/ \
    && moodtide triton --write /tmp/models \
    && python3 -m pip install --requirement /tmp/models/requirements.txt \
    && rm -r /tmp/models
RUN useradd --create-home moodtide
USER moodtide
CMD ["moodtide", "triton", "--server", "tritonserver", "--triton-host", "0.0.0.0"]
