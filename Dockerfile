# The full image has the compiler that pip needs where a dependency ships no wheel.
FROM python:3.11-bookworm AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python -m venv /opt/rumorwatch
COPY . /src
RUN /opt/rumorwatch/bin/pip install '/src[fast]'

FROM python:3.11-slim-bookworm
# A new volume takes its owner from the image's /data.
RUN useradd --uid 10001 --create-home rumorwatch && install --directory --owner rumorwatch /data
COPY --from=build /opt/rumorwatch /opt/rumorwatch
# numba would cache beside the package, where this user cannot write.
ENV PATH=/opt/rumorwatch/bin:$PATH \
    NUMBA_CACHE_DIR=/tmp/numba \
    PYTHONUNBUFFERED=1 \
    RUMORWATCH_METRICS_HOST=0.0.0.0
# By number, so that an orchestrator can tell that it is not root.
USER 10001
WORKDIR /home/rumorwatch
# Fills numba's cache, which spares each new container the compiling.
RUN rumorwatch demo >/dev/null
EXPOSE 8400 9464
ENTRYPOINT ["rumorwatch"]
CMD ["run"]
