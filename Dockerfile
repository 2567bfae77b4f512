FROM python:3.14.8-slim-bookworm
COPY . /src
RUN pip install --no-cache-dir --constraint /src/deploy/constraints.txt "/src[all]" \
    && useradd --uid 10001 --create-home skysite \
    && install -d -o skysite /data /files /home/skysite/.cache
USER 10001
ENV SKYSITE_DATA_DIR=/data
ENTRYPOINT ["skysite"]
