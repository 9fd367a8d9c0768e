# From the repository's root: docker build --file docker/Dockerfile --tag ssdd-benchmark .
FROM python:3.14-slim AS build
WORKDIR /src
COPY requirements.txt .
RUN python -m venv /opt/ssdd && /opt/ssdd/bin/pip install --no-cache-dir --requirement requirements.txt
COPY . .
RUN /opt/ssdd/bin/pip install --no-cache-dir --no-deps .

FROM python:3.14-slim
# The font is for method names in Chinese, in figures. libseccomp locks the process that runs a model.
RUN apt-get update && apt-get install --yes --no-install-recommends fonts-wqy-microhei libseccomp2 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/ssdd /opt/ssdd
RUN useradd --uid 10001 --user-group --home-dir /var/lib/ssdd --no-create-home ssdd \
    && install --directory --owner ssdd --group ssdd --mode 700 /var/lib/ssdd
USER 10001:10001
ENV PATH=/opt/ssdd/bin:$PATH SSDD_HOME=/var/lib/ssdd SSDD_BIND=0.0.0.0
VOLUME /var/lib/ssdd
EXPOSE 8000
ENTRYPOINT ["ssdd-server"]
CMD ["serve"]
