FROM python:3.12.11-slim-bookworm
RUN --mount=target=/source pip install --no-cache-dir '/source[kafka,triton]'
RUN useradd --create-home moodtide
USER moodtide
WORKDIR /home/moodtide
ENTRYPOINT ["moodtide"]
CMD ["worker"]
