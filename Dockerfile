FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /src
# .dockerignore admits only what the build reads.
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked --bin examen && cp target/release/examen /examen

FROM docker.io/library/debian:bookworm-slim
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /examen examen \
    && install -d -o examen -g examen /examen /examen/data
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /examen /usr/local/libexec/examen
# There is no USER line because the right user is known only once the home is mounted.
# This launcher becomes that user, never root, before it starts the program.
COPY --chmod=755 deploy/launcher.sh /usr/local/bin/examen
ENV EXAMEN_HOME=/examen
WORKDIR /examen
HEALTHCHECK --interval=60s --timeout=10s --start-period=60s CMD ["examen", "health"]
ENTRYPOINT ["examen"]
CMD ["run"]
