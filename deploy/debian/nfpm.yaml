# scripts/package sets the variables.
name: dentinel
version: ${VERSION}
version_schema: none
arch: ${ARCH}
section: science
priority: optional
maintainer: The dentinel project <root@localhost>
license: Apache-2.0
description: |
  DICOM node that drafts reports of dental cone-beam CT scans
  A scanner pushes a scan to it, and the PACS gets a draft report that a
  clinician must check. It is not a certified medical device, and its built-in
  model is trained on simulated scans.
depends:
  - libc6 (>= ${GLIBC})
  - libstdc++6
  - passwd
  - libopenjp2-7
  - libcharls2
recommends:
  - ca-certificates
suggests:
  - fonts-noto-core
umask: 0o022
contents:
  - {src: dist/stage/bin/dentinel, dst: /usr/bin/dentinel}
  - {src: dist/stage/lib/dentinel, dst: /usr/lib/dentinel, type: tree}
  - {src: dist/stage/lib/systemd/system/*.service, dst: /lib/systemd/system/}
  - {src: dist/stage/share, dst: /usr/share, type: tree}
  - {src: deploy/debian/copyright, dst: /usr/share/doc/dentinel/copyright, file_info: {mode: 0o644}}
  # The folder keeps passwords and keys from other users, whatever mode an editor gives a file.
  - {dst: /etc/dentinel, type: dir, file_info: {mode: 0o750}}
  - {src: dist/dentinel.yaml, dst: /etc/dentinel/dentinel.yaml, type: config|noreplace}
scripts:
  postinstall: deploy/debian/postinst
  preremove: deploy/debian/prerm
  postremove: deploy/debian/postrm
