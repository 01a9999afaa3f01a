FROM python:3.14.8-slim-bookworm
RUN --mount=target=/source pip install --no-cache-dir '/source[kafka,triton]'
RUN useradd --create-home moodtide
USER moodtide
WORKDIR /home/moodtide
ENTRYPOINT ["moodtide"]
CMD ["worker"]
