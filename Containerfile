# After `make dist`, or with a release's wheels in dist/. See docs/reference/containers.md.
ARG BASE=debian:13-slim

FROM ${BASE} AS python
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates python3-venv tzdata \
  && rm -rf /var/lib/apt/lists/*

FROM python AS installed
COPY dist/*-abi3-manylinux*.whl /wheels/
RUN python3 -m venv /opt/importgate \
  && /opt/importgate/bin/pip install --no-cache-dir /wheels/*_"$(uname -m)".whl

FROM python
COPY --from=installed /opt/importgate /opt/importgate
RUN echo importgate:x:1000:1000::/tmp:/usr/sbin/nologin >>/etc/passwd
# Scripts get the venv's Python, and so all that `pip install` adds.
ENV PATH=/opt/importgate/bin:$PATH XDG_CACHE_HOME=/tmp/cache
USER 1000:1000
EXPOSE 8750
ENTRYPOINT ["importgate"]
CMD ["serve", "--listen", "0.0.0.0:8750", "--tokens", "/etc/importgate/tokens.toml"]
