# A node and an Orthanc PACS. In this folder:
#
#   ./make-secrets
#   docker compose up --build --detach
name: dentinel

services:
  node:
    build: {context: .., dockerfile: deploy/Dockerfile}
    image: dentinel
    restart: unless-stopped
    ports:
      - "11112:11112"
      - "127.0.0.1:8080:8080"
    volumes:
      - ./settings:/etc/dentinel:ro
      - data:/var/lib/dentinel
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Longer than the setting "drain".
    stop_grace_period: 45s
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/readyz"]
      start_period: 30s

  orthanc:
    image: orthancteam/orthanc:25.4.0
    restart: unless-stopped
    ports:
      - "127.0.0.1:8042:8042"
    environment:
      ORTHANC__DICOM_AET: ORTHANC
      ORTHANC__DICOM_MODALITIES: '{"dentinel": ["DENTINEL", "node", 11112]}'
      ORTHANC__REGISTERED_USERS: '{"admin": "${ORTHANC_PASSWORD:?run ./make-secrets first}"}'
    volumes:
      - orthanc:/var/lib/orthanc/db

volumes:
  data:
  orthanc:
