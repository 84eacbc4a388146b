# From the repository's root: docker build --file deploy/Dockerfile --tag dentinel .
FROM golang:1.26-bookworm AS build
RUN apt-get update && apt-get install --yes --no-install-recommends python3-pip
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make stage && DESTDIR=/image dist/stage/install /usr/local

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates curl libcharls2 libopenjp2-7 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 11112 --user-group --home-dir /var/lib/dentinel --shell /usr/sbin/nologin dentinel \
 && install -d -m 700 -o dentinel -g dentinel /var/lib/dentinel
COPY --from=build /image/usr/local /usr/local
USER 11112:11112
# Mount the settings at /etc/dentinel/dentinel.yaml, or give them all as variables. These three win over a file.
ENV DENTINEL_DATA_DIR=/var/lib/dentinel DENTINEL_DICOM_LISTEN=0.0.0.0:11112 DENTINEL_HTTP_LISTEN=0.0.0.0:8080
VOLUME /var/lib/dentinel
EXPOSE 11112 8080
ENTRYPOINT ["dentinel"]
CMD ["serve"]
