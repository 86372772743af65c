# `source` compiles Examen here. `prebuilt` takes dist/examen, which scripts/release or a release's tarball provides.
ARG EXAMEN_BINARY=source

FROM docker.io/library/rust:1.95-bookworm AS source
WORKDIR /src
# .dockerignore admits only what the build reads.
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked --bin examen && cp target/release/examen /examen

FROM scratch AS prebuilt
COPY dist/examen /examen

FROM ${EXAMEN_BINARY} AS binary

FROM docker.io/library/debian:bookworm-slim
# For the model's commands. Debian's own matplotlib would bring a C++ compiler along.
RUN apt-get update \
    && apt-get install -y --no-install-recommends bc ca-certificates file fonts-dejavu-core jq poppler-utils \
        python3-venv sqlite3 tzdata unzip xz-utils zip \
    && rm -rf /var/lib/apt/lists/*
RUN python3 -m venv /opt/python \
    && /opt/python/bin/pip install --no-cache-dir --only-binary :all: \
        'matplotlib==3.*' 'openpyxl==3.*' 'pandas==2.*' 'pypdf==6.*' 'python-docx==1.*' 'pyyaml==6.*' 'reportlab==4.*'
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /examen examen \
    && install -d -o examen -g examen /examen /examen/data
COPY --from=binary --chmod=755 /examen /usr/local/libexec/examen
# There is no USER line because the right user is known only once the home is mounted.
# This launcher becomes that user, never root, before it starts the program.
COPY --chmod=755 deploy/launcher.sh /usr/local/bin/examen
ENV EXAMEN_HOME=/examen PATH=/opt/python/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
WORKDIR /examen
HEALTHCHECK --interval=60s --timeout=10s --start-period=60s CMD ["examen", "health"]
ENTRYPOINT ["examen"]
CMD ["run"]
