# docker build -t pgwright .
# docker run -i --rm -e DATABASE_URL pgwright
# docker run --rm -p 3000:3000 -e DATABASE_URL -e PGWRIGHT_TOKEN pgwright serve --http --host 0.0.0.0

FROM rust:1.95-bookworm AS build
# The parser needs libclang, and OpenSSL needs make and Perl.
RUN apt-get update && apt-get install --yes --no-install-recommends libclang-dev make perl
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 pgwright
COPY --from=build /src/target/release/pgwright /usr/local/bin/
# A number, so that Kubernetes can verify runAsNonRoot.
USER 10001
WORKDIR /home/pgwright
EXPOSE 3000
ENTRYPOINT ["pgwright"]
CMD ["serve"]
